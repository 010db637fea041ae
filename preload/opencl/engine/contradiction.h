/*
 * Holds a replay against the results that the program has already had. Where they differ by more
 * than two drivers' rounding could explain, the replay is of another outcome, and the program must
 * not see it. Needs the turn.
 */
#ifndef PRELOAD_OPENCL_ENGINE_CONTRADICTION_H
#define PRELOAD_OPENCL_ENGINE_CONTRADICTION_H

#include <stdbool.h>

struct context;
struct job;
struct journal;
struct store;

struct contradiction {
    struct journal *journal;
    struct store *store;
    bool drivers_differ;
    bool may_round; /* and a launch so far has used floating point */
    bool is_found;
};

struct contradiction contradiction_begin(struct context *context, struct journal *journal);

/* Call for each job that the program has been told is complete, in order, once it has been redone.
 */
void contradiction_follow(struct contradiction *contradiction, const struct job *job);

/* After the last: makes the affected memory give errors, except where it is known to be right. */
void contradiction_settle(struct contradiction *contradiction);

#endif
