/*
 * A guess from a kernel's source at how much work it is, for the first launch, which may be the
 * only one. It counts just plain loops, `for (i = 0; i < BOUND; i++)`, in the kernel's own body,
 * whose bound is a number, a macro for one, or an argument. So it errs towards light.
 */
#ifndef PREDICTOR_OFFLOAD_LOOPS_H
#define PREDICTOR_OFFLOAD_LOOPS_H

#include "predictor/offload/scheduler.h"

enum {
    LOOPS_MOST_NESTS = 4
};

/* A loop and those around it. They turn `constant` times a product of scalar arguments. */
struct loop_nest {
    float constant;
    uint8_t powers[SCHEDULER_SCALARS];
};

struct loops {
    struct loop_nest nests[LOOPS_MOST_NESTS];
    size_t count;
};

/* Takes any text, in time that is linear in its length. */
struct loops loops_find(const char *source, const char *kernel_name);

/* How often the busiest loop turns, over all work-items; 0 if no loop was understood. */
double loops_turns(const struct loops *loops, const struct scheduler_launch *launch);

#endif
