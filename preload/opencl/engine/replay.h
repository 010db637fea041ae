/* Gives a journal's results again, from its checkpoint, on any executor. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_REPLAY_H
#define PRELOAD_OPENCL_ENGINE_REPLAY_H

#include "preload/opencl/api/opencl.h"

struct context;
struct executor;
struct journal;

struct replay {
    struct context *context;
    struct journal *journal;
    struct executor *executor;
};

/* Redoes the jobs that the program has been told are complete, and holds them against what it has
 * read. Returns an error if the executor failed, or a server came out otherwise. */
cl_int replay_done(const struct replay *replay);

/* Submits the jobs that were in flight. Each gets its outcome in its receipt. */
void replay_in_flight(const struct replay *replay);

#endif
