/* The optional HTTP port: /healthz, and /metrics for Prometheus. */
#ifndef RPCD_LISTENER_STATUS_H
#define RPCD_LISTENER_STATUS_H

#include "rpcd/listener/caller.h"
#include "rpcd/listener/port.h"

struct server;

struct status {
    struct server *server;
    struct port port;
    struct caller_set requests;
};

void status_init(struct status *status, struct server *server);

/* Does nothing unless the port was asked for. Returns 0 or a negative errno. */
int status_open(struct status *status, struct error *error);

void status_close(struct status *status);

#endif
