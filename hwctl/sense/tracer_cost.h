/*
 * Working out what a traced program would have used had it run freely. A stop costs many times
 * what a quick call does, so subtracting a price for each would leave mostly noise. Several
 * independent bounds keep the result near the truth.
 */
#ifndef HWCTL_SENSE_TRACER_COST_H
#define HWCTL_SENSE_TRACER_COST_H

#include "hwctl/sense/counter.h"

/* Starts zeroed. Times are in seconds. */
struct tracer_timeline {
    uint64_t stops;
    unsigned cpus;
    double tracer_cpu;
    double longest_sleep;

    /* Gaps between any two events. Long ones are the program's; short ones mostly the tracer's. */
    double long_gaps;
    double computing;     /* the long ones with a task outside any call */
    double computing_cpu; /* what such tasks could use in them */
    double asleep;        /* the part of the others in which every task was blocked */

    /* Legs, from resuming a task to its next stop: [1] inside a call, [0] between two. */
    uint64_t short_leg_count[2];
    double short_legs[2], long_legs[2];
};

/* From a program that makes only empty calls. */
struct tracer_probe {
    double call;       /* CPU seconds, untraced */
    double stop_ratio; /* what a stop costs the program over what it costs the tracer */
};

/* Well above the round trip of a stop, and below any wait that matters. */
#define TRACER_LONG_S 200e-6

/* `computing` tasks were outside any call during the gap, and all slept for `asleep` of it. */
void tracer_timeline_add_gap(struct tracer_timeline *timeline, double seconds, unsigned computing,
                             double asleep);

void tracer_timeline_add_leg(struct tracer_timeline *timeline, double seconds, bool in_call);

void tracer_cost_remove(const struct tracer_timeline *timeline, const struct tracer_probe *probe,
                        struct counter_usage *usage);

#endif
