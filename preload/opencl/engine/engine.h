/* What the engine has one of in a process. */
#ifndef PRELOAD_OPENCL_ENGINE_ENGINE_H
#define PRELOAD_OPENCL_ENGINE_ENGINE_H

#include <stdatomic.h>

#include "preload/opencl/state/journal.h"
#include "preload/opencl/state/reason.h"

struct pool;
struct settings;

struct engine {
    struct pool *pool; /* NULL where nothing is ever offloaded */
    size_t journal_bytes;
    double journal_seconds;
    double outage_seconds; /* for which server devices wait for a server; 0 for no journal */

    bool verifies; /* see verify.h */

    _Atomic enum reason stay_local; /* once set, for good */
    atomic_bool exiting;            /* our threads start nothing unasked */
    unsigned forks;                 /* between the first process and this one */
};

extern struct engine engine;

/* Reads the engine's and the scheduler's settings. Returns 0 or a negative errno. */
int engine_configure(const struct settings *settings, const char *program, struct error *error);

/* Without a `pool` everything runs locally, for `reason`. */
void engine_start(struct pool *pool, enum reason reason);

/* Whether any launch may yet go to a server. */
bool engine_may_offload(void);

/* The bounds of a context's journal. */
struct journal_bounds engine_journal_bounds(bool has_local_driver);

void engine_before_fork(void);
void engine_after_fork_in_parent(void);

/* In a forked child: forgets the parent's objects. */
void engine_after_fork(struct pool *pool);

/* The engine goes on working after this, for the program's exit handlers. */
void engine_at_exit(void);

#endif
