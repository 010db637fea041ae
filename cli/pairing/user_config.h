/* Adding a server to the user's config.ini, with all else in it kept as it was. */
#ifndef CLI_PAIRING_USER_CONFIG_H
#define CLI_PAIRING_USER_CONFIG_H

#include "wire/key.h"

/* Both return 0 or a negative errno. This one says whether the other is likely to work. */
int user_config_check(struct error *error);

/* Stores the key under the server's name, in place of an earlier one, and lists the server. */
int user_config_add_server(const char *server, struct key *key, struct error *error);

#endif
