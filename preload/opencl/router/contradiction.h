/*
 * Holds a replay against the results that the program has already had. Where they differ by more
 * than two drivers' rounding could explain, the replay is of another outcome, and the program must
 * not see it. Needs the turn.
 */
#ifndef PRELOAD_OPENCL_ROUTER_CONTRADICTION_H
#define PRELOAD_OPENCL_ROUTER_CONTRADICTION_H

#include "preload/opencl/router/job.h"

struct contradiction {
    struct journal *journal;
    bool drivers_differ;
    bool may_round; /* and a launch so far has used floating point */
    bool is_found;
};

struct contradiction contradiction_begin(struct context *context);

/* Call one of these for each job that the program has been told is complete, in order. A read is
 * made again, on `queue`, only to see how it comes out. */
void contradiction_check_read(struct contradiction *contradiction, struct job *read,
                              cl_command_queue queue);
void contradiction_follow(struct contradiction *contradiction, const struct job *job);

/* After the last: makes the affected memory give errors, except where it is known to be right. */
void contradiction_settle(struct contradiction *contradiction);

#endif
