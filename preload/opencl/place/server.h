/* A context's presence on the servers, and the copies that its objects have there. */
#ifndef PRELOAD_OPENCL_PLACE_SERVER_H
#define PRELOAD_OPENCL_PLACE_SERVER_H

#include <pthread.h>

#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/link/session.h"
#include "preload/opencl/place/executor.h"
#include "preload/opencl/place/traits.h"
#include "preload/opencl/state/remote.h"

struct local;
struct memory;
struct pool;
struct store;

struct server {
    struct executor executor;
    struct servers *set;
    size_t index; /* in the pool */

    struct lane lane;     /* whose session is NULL while this is closed */
    uint64_t id;          /* never the same twice */
    struct traits traits; /* of its first device, from server_if_ready() on */
    struct list copies;
};

/* Any thread may open a server, under this lock. Closing one also takes the turn. */
struct servers {
    pthread_mutex_t lock;
    struct pool *pool;
    device_set devices;
    struct store *store;
    struct local *local;       /* whose meaning kernels must keep; NULL with server devices */
    atomic_bool has_abandoned; /* there may be copies for server_drop_abandoned() */
    struct server on[MOST_SERVERS];
};

void servers_init(struct servers *servers, struct pool *pool, device_set devices,
                  struct store *store, struct local *local);
void servers_free(struct servers *servers);

/* Returns the server if it is connecting or ready, else NULL. Needs the lock. */
struct server *server_open(struct servers *servers, size_t index);

/* The same, taking the lock, and only for one that is ready. Needs the turn. */
struct server *server_if_ready(struct servers *servers, size_t index);

/* Returns an open server that is lost or draining, or NULL. `any_open` may be NULL. */
struct server *servers_find_departing(struct servers *servers, bool *any_open);

/* Ends the wait of whoever is waiting for one of them. */
void servers_interrupt(struct servers *servers);

/* Whether its connection is still up. */
static inline bool server_works(const struct server *server)
{
    return !session_is_lost(server->lane.session);
}

/* Needs a server that has been ready. */
static inline const Wire__Device *server_device(const struct server *server, unsigned index)
{
    return server->lane.session->welcome->devices[index];
}

/* The same, and the lock. */
const struct traits *server_device_traits(struct server *server);

/* These need the turn. The first drops the copies of a root and its views, or for NULL of all
 * memory. */
void server_drop_memory(struct server *server, const struct memory *root);
void server_close(struct server *server);

/* Drops the copies that are abandoned, or of memory that nobody wants. Returns the sum of what
 * remote_abandon() was told. Needs the turn, outside a replay. */
size_t server_drop_abandoned(struct server *server);

/* Needs no lock. `bytes` is more than 0. */
void remote_abandon(struct servers *servers, struct remote *remote, size_t bytes);

/* Fills an empty copy. Needs the lock. */
void remote_set(struct server *server, struct remote *remote, struct remote value);

/* These take the lock. */
void remote_replace(struct server *server, struct remote *remote, struct remote value);
void remote_drop(struct servers *servers, struct remote *remote);

#endif
