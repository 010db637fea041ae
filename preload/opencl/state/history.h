/* What ran where and why, over the life of the process. Thread-safe. */
#ifndef PRELOAD_OPENCL_STATE_HISTORY_H
#define PRELOAD_OPENCL_STATE_HISTORY_H

#include <jansson.h>
#include <stdatomic.h>

#include "preload/opencl/state/difference.h"
#include "preload/opencl/state/reason.h"

enum side {
    SIDE_LOCAL,
    SIDE_REMOTE,
    SIDE_COUNT
};

enum spent {
    SPENT_IN_ALL, /* on sending to servers, waiting for them, checkpoints and replays */
    SPENT_ON_BUILDS,
    SPENT_COUNT
};

/* One kernel of one recipe, in however many contexts and programs. Lasts until the process ends. */
struct history {
    uint64_t id; /* the same in every run */
    struct history *next;
    /* See blame.h. */
    _Atomic enum reason banned;
    _Atomic uint64_t banned_until_ns;
    atomic_uint bans;
    atomic_uint losses;         /* of a server while it was in flight, in a row */
    _Atomic uint64_t lost_with; /* the server of the last one */
    atomic_uint suspicion;      /* launches that are still to go alone */

    _Atomic double local_seconds;  /* what its last launch on a server would have taken here */
    atomic_uint overruns;          /* times that it was taken for late, and was only long */
    _Atomic uint64_t overran_with; /* the server of the last */
    atomic_size_t group_limit;     /* see limits.h; 0 until the program asks */
    _Atomic uint64_t offered[SIDE_COUNT]; /* to history_sample() */
    bool introduced;                      /* to the scheduler; under the scheduler's lock */

    /* Under the lock in history.c. */
    uint64_t launches[SIDE_COUNT][REASON_COUNT];
    double saved_seconds;
    double seconds[SIDE_COUNT];
    struct difference difference;
    enum reason explained;
    char cause[160];
    char name[];
};

/* Launches are counted and timed only after this. `on_first` is called at a process's first. */
void history_enable(void (*on_first)(void));
bool history_is_enabled(void);

/* `origin` is a hash of the recipe and the local device. Returns NULL without memory. */
struct history *history_find(uint64_t origin, const char *name);

/* `saved_seconds` is the scheduler's prediction. */
void history_count(struct history *history, enum side side, enum reason reason,
                   double saved_seconds);

/* Returns for how many launches the next one's time is to stand, or 0 if it need not be timed. */
unsigned history_sample(struct history *history, enum side side);
void history_add_time(struct history *history, enum side side, unsigned weight, uint64_t ns);

void history_spend(enum spent spent, uint64_t ns);

/* A launch that ran on a server would have taken so long here; 0 if that is not known. */
void history_spare(double seconds);

void history_add_difference(struct history *history, const struct difference *difference);

/* Gives the exact cause of a reason for the report, such as which limit was passed. */
void history_explain(struct history *history, enum reason reason, const char *format, ...)
    PRINTF_LIKE(3, 4);

void history_count_failover(void);
void history_count_replay(void);
uint64_t history_count_contradiction(void); /* returns the new count */
void history_note_link(double bytes_per_second);

/* Adds the counts, the kernels and the timeline to a report. */
void history_describe(json_t *report);

void history_after_fork(void);

#endif
