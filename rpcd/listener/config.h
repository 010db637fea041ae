/* rpcd's command line. */
#ifndef RPCD_LISTENER_CONFIG_H
#define RPCD_LISTENER_CONFIG_H

#include "rpcd/control.h"

#define MOST_KEY_FILES 64
#define MOST_SPARES 16

struct config {
    struct address listen;
    struct address status; /* its host is empty if there is to be no such port */
    const char *key_files[MOST_KEY_FILES];
    size_t key_file_count; /* 0 means --insecure */
    const char *cache_folder;
    uint64_t clients;
    uint64_t spares;
    uint32_t handshake_timeout_ms;
    uint32_t drain_timeout_ms;
    struct worker_setup worker; /* without its folders */
};

/* Returns OPTIONS_GO_ON or an exit status. */
int config_parse(struct config *config, int argc, char **argv);

#endif
