/* A context's presence on the servers, and the twins that its objects have there. */
#ifndef PRELOAD_OPENCL_ROUTER_MIRROR_H
#define PRELOAD_OPENCL_ROUTER_MIRROR_H

#include "common/list.h"
#include "preload/opencl/remote/remote.h"
#include "preload/opencl/router/traits.h"

#include <pthread.h>

struct context;

enum twin_kind {
    TWIN_MEMORY,
    TWIN_SAMPLER,
    TWIN_PROGRAM,
    TWIN_KERNEL
};

/* Start from zero. Only the turn's holder or the object's destructor empties one. */
struct twin {
    void *handle; /* NULL while there is none */
    struct mirror *mirror;
    enum twin_kind kind;
    struct list link;
};

struct mirror {
    struct remote_session *session; /* NULL while closed */
    uint64_t id;                    /* never the same twice */
    size_t server;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order; NULL until mirror_start() */
    struct traits traits;   /* from then on */
    struct list twins;
};

/* Any thread may open a mirror, under this lock. Closing one also takes the turn. */
struct mirrors {
    pthread_mutex_t lock;
    struct mirror on[REMOTE_MOST_SERVERS];
};

void mirrors_init(struct mirrors *mirrors);
void mirrors_free(struct mirrors *mirrors);

/* Returns the mirror if the server is connecting or ready, else NULL. Needs the mirrors' lock. */
struct mirror *mirror_open(struct context *context, size_t server);

/* The same, taking the lock, and only for a server that is ready. Needs the turn. */
struct mirror *mirror_if_ready(struct context *context, size_t server);

/* Returns an open mirror whose server is lost or draining, or NULL. `any_open` may be NULL. */
struct mirror *mirrors_find_departing(struct mirrors *mirrors, bool *any_open);

/* Readies it for commands. Needs the turn. */
bool mirror_start(struct mirror *mirror);

/* Whether its connection is still up. */
bool mirror_works(const struct mirror *mirror);

/* These need the turn. */
void mirror_drop_memory(struct mirrors *mirrors, struct mirror *mirror);
void mirror_close(struct mirrors *mirrors, struct mirror *mirror);

/* Fills an empty twin; a NULL `handle` leaves it so. Needs the mirrors' lock. */
void twin_set(struct mirror *mirror, struct twin *twin, enum twin_kind kind, void *handle);

/* These take the lock. */
void twin_replace(struct mirrors *mirrors, struct mirror *mirror, struct twin *twin,
                  enum twin_kind kind, void *handle);
void twin_drop(struct mirrors *mirrors, struct twin *twin);

#endif
