/*
 * How long one kernel takes in one place. A launch's time is that of the nearest stored instances,
 * carried over to its shape by a power law that is fitted to all of them.
 */
#ifndef PREDICTOR_OFFLOAD_TIMINGS_H
#define PREDICTOR_OFFLOAD_TIMINGS_H

#include "predictor/offload/point.h"

enum {
    TIMINGS_MOST_INSTANCES = 32,
    TIMINGS_WINDOW = 5
};

struct instance {
    struct launch_point shape;
    float seconds;
    float recent[TIMINGS_WINDOW]; /* what `seconds` was made from, newest first; then zeros */
    double when;
};

/* Start from zero. */
struct timings {
    struct instance *instances;
    size_t count;
    size_t capacity;
    uint64_t launches; /* timed in this process */
    bool inherited;    /* some instances are from another run */
    float exponents[POINT_AXES];
    struct launch_point least, most; /* between which they are believed */
    bool fitted;
};

struct timing {
    double seconds;                 /* 0 if there is nothing to go by */
    const struct instance *nearest; /* until the timings change */
    float distance;                 /* to it, in doublings of time, roughly */
};

/* Learns from a launch. With `afresh`, earlier times of the same shape no longer count. */
void timings_add(struct timings *timings, const struct launch_point *shape, double seconds,
                 double now, bool afresh);

/* Takes over an instance from another run, unless a later one of that shape is known. */
void timings_merge(struct timings *timings, const struct instance *instance);

struct timing timings_predict(struct timings *timings, const struct launch_point *shape);

void timings_release(struct timings *timings);

#endif
