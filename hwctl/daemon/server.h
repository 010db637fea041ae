/* hwctld's event loop: its clients, and noticing their ends. */
#ifndef HWCTL_DAEMON_SERVER_H
#define HWCTL_DAEMON_SERVER_H

#include "common/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct server_options {
    int listener;
    gid_t group;
    bool on_demand;      /* leave once there is nothing more to do */
    void (*ready)(void); /* called when a signal can no longer cut the clean-up short */
};

/* Serves until a termination signal, and ends every lease. Returns 0 or a negative errno. */
int server_run(const struct server_options *options, struct error *error);

#endif
