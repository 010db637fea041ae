/* A launch as a point in space: the binary logarithms of what its time may depend on. */
#ifndef PREDICTOR_OFFLOAD_SHAPE_H
#define PREDICTOR_OFFLOAD_SHAPE_H

#include "predictor/offload/scheduler.h"

enum {
    SHAPE_WORK_ITEMS,
    SHAPE_MEMORY,
    SHAPE_FIRST_SCALAR,
    SHAPE_AXES = SHAPE_FIRST_SCALAR + SCHEDULER_SCALARS
};

struct shape {
    float axes[SHAPE_AXES];
};

struct shape shape_of(const struct scheduler_launch *launch);

/* Whether two launches of a kernel have the very same shape. */
bool shape_is_shared(const struct scheduler_launch *a, const struct scheduler_launch *b);

static inline double launch_count(const struct scheduler_launch *launch)
{
    return 1.0 + launch->repeats;
}

static inline double batch_launch_count(const struct scheduler_batch *batch)
{
    double count = 0;
    for (size_t i = 0; i < batch->launch_count; i++)
        count += launch_count(&batch->launches[i]);
    return count;
}

#endif
