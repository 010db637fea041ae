/* The router sits between the program and two OpenCL drivers. This is what it has one of. */
#ifndef PRELOAD_OPENCL_ROUTER_ROUTER_H
#define PRELOAD_OPENCL_ROUTER_ROUTER_H

#include "preload/opencl/remote/remote.h"
#include "preload/opencl/router/reason.h"

struct router {
    cl_icd_dispatch local;    /* the next layer, or the loader */
    struct remote_pool *pool; /* NULL where nothing is ever offloaded */
    size_t journal_bytes;
    double journal_seconds;

    _Atomic enum reason stay_local; /* once set, for good */
    atomic_bool exiting;            /* our threads start nothing unasked */
    unsigned forks;                 /* between the first process and this one */
};

extern struct router router;

/* Reads the router's and the scheduler's settings. Returns 0 or a negative errno. */
int router_configure(const struct settings *settings, const char *program, struct error *error);

/* Fills the layer's `table`. Without a `pool` everything runs locally, for `reason`. */
void router_install(const cl_icd_dispatch *local, struct remote_pool *pool, enum reason reason,
                    cl_icd_dispatch *table);

void router_before_fork(void);
void router_after_fork_in_parent(void);

/* In a forked child: forgets the parent's objects, whose calls are then only passed on. */
void router_after_fork(struct remote_pool *pool);

/* The router goes on working after these, for the program's exit handlers. */
void router_at_exit(void);
void router_save(void);

#endif
