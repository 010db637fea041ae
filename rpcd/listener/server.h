/* The listener: one thread that admits clients and keeps their workers. It never calls OpenCL. */
#ifndef RPCD_LISTENER_SERVER_H
#define RPCD_LISTENER_SERVER_H

#include "rpcd/listener/abandonment.h"
#include "rpcd/listener/admission.h"
#include "rpcd/listener/cache.h"
#include "rpcd/listener/config.h"
#include "rpcd/listener/keys.h"
#include "rpcd/listener/lobby.h"
#include "rpcd/listener/pool.h"
#include "rpcd/listener/status.h"

struct counters {
    uint64_t admitted;
    uint64_t refused_full;
    uint64_t failed_handshakes;
    uint64_t worker_failures;
    uint64_t abandoned;
    uint64_t launches; /* these three, of clients that have left */
    uint64_t bytes_received;
    uint64_t bytes_sent;
};

struct server {
    const struct config *config;
    uv_loop_t loop;
    uv_signal_t signals[3];
    enum {
        SERVER_STARTING,
        SERVER_SERVING,
        SERVER_DRAINING,
        SERVER_STOPPED
    } state;
    int exit_status;

    struct keys keys;
    struct cache cache;
    struct admission admission;
    struct lobby lobby;
    struct pool pool;
    struct status status;
    struct caller_set parting;
    struct counters counters;
    struct abandonment abandonment;
};

/* Serves until told to stop, and returns the exit status. */
int server_run(const struct config *config);

/* For the pool: a worker that has no client yet has loaded its driver, or could not.
 * `gpus` is NULL if it did not get as far as the drivers. */
void server_on_worker_ready(struct server *server, const struct report *report);
void server_on_worker_failed(struct server *server, const char *cause,
                             const struct usable_gpus *gpus);

/* For the pool: no worker is left. */
void server_on_pool_empty(struct server *server);

#endif
