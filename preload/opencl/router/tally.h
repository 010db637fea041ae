/* What ran where and why, over the life of the process. Thread-safe. */
#ifndef PRELOAD_OPENCL_ROUTER_TALLY_H
#define PRELOAD_OPENCL_ROUTER_TALLY_H

#include "preload/opencl/router/reason.h"

#include <jansson.h>
#include <stdatomic.h>

enum side {
    SIDE_LOCAL,
    SIDE_REMOTE,
    SIDE_COUNT
};

/* One kernel of one recipe, in however many contexts and programs. Lasts until the process ends. */
struct tally {
    uint64_t id; /* the same in every run */
    struct tally *next;
    _Atomic enum reason banned; /* why it is never sent again */
    atomic_uint losses;         /* of a server while it was in flight, in a row */
    _Atomic uint64_t lost_with; /* the mirror of the last one */
    bool introduced;            /* to the scheduler; under the learner's lock */

    /* The tally's own. */
    uint64_t launches[SIDE_COUNT][REASON_COUNT];
    double saved_seconds;
    char name[];
};

/* Launches are counted only after this. */
void tally_enable(void);

/* `origin` is a hash of the recipe and the local device. Returns NULL without memory. */
struct tally *tally_find(uint64_t origin, const char *name);

/* `saved_seconds` is the scheduler's prediction. */
void tally_count(struct tally *tally, enum side side, enum reason reason, double saved_seconds);

void tally_count_failover(void);
void tally_count_replay(void);
uint64_t tally_count_contradiction(void); /* returns the new count */
void tally_note_link(double bytes_per_second);

/* Adds the counts, the kernels and the timeline to a report. */
void tally_describe(json_t *report);

void tally_after_fork(void);

#endif
