/* rpcd's key file, for the commands that work on it. */
#ifndef CLI_PAIRING_KEYS_H
#define CLI_PAIRING_KEYS_H

#define KEY_FILE_FLAG(destination)                                                   \
    {                                                                                \
        "key-file", "FILE",                                                          \
            "rpcd's keys (~/.config/eoffload/rpcd.key; root's is in /etc/eoffload)", \
            .text = (destination)                                                    \
    }

/* Returns the malloc'd path, from that flag or else the usual one, or NULL after saying why not. */
char *keys_path(const char *flag);

#endif
