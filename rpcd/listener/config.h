/* rpcd's command line. */
#ifndef RPCD_LISTENER_CONFIG_H
#define RPCD_LISTENER_CONFIG_H

#include "rpcd/control.h"

#define MOST_PATHS 64
#define MOST_SPARES 16

/* The values of a flag that may be repeated. */
struct path_list {
    const char *paths[MOST_PATHS];
    size_t count;
};

struct config {
    struct address listen;
    struct address status;      /* its host is empty if there is to be no such port */
    struct path_list key_files; /* none means --insecure */
    char usual_key_file[PATH_MAX];
    struct path_list allowed;
    const char *cache_folder;
    uint64_t cache_bytes;
    uint64_t clients;
    uint64_t spares;
    uint32_t handshake_timeout_ms;
    uint32_t drain_timeout_ms;
    struct worker_setup worker; /* without its folders */
};

/* Returns OPTIONS_GO_ON or an exit status. */
int config_parse(struct config *config, int argc, char **argv);

#endif
