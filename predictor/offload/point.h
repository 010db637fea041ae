/* A launch as a point in space: the binary logarithms of what its time may depend on. */
#ifndef PREDICTOR_OFFLOAD_POINT_H
#define PREDICTOR_OFFLOAD_POINT_H

#include "predictor/offload/scheduler.h"

enum {
    POINT_WORK_ITEMS,
    POINT_MEMORY,
    POINT_FIRST_SCALAR,
    POINT_AXES = POINT_FIRST_SCALAR + SCHEDULER_SCALARS
};

struct launch_point {
    float axes[POINT_AXES];
};

struct launch_point launch_point_of(const struct scheduler_launch *launch);

/* Whether two launches of a kernel have the very same shape. */
bool point_is_shared(const struct scheduler_launch *a, const struct scheduler_launch *b);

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
