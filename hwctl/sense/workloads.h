/* The programs that calibrate measures. Each does a fixed amount of one kind of work. */
#ifndef HWCTL_SENSE_WORKLOADS_H
#define HWCTL_SENSE_WORKLOADS_H

#include "hwctl/sense/exercises.h"

#include <stdbool.h>
#include <stddef.h>

struct workload {
    const char *name;
    exercise *step;
    unsigned steps_a_tick; /* a tick is 10 ms */
    bool on_every_cpu;
    const char *features[2]; /* what it exercises, by the energy model's names */
};

#define WORKLOAD_IDLE "idle"
#define WORKLOAD_FULL_LOAD "cpu-all"

extern const struct workload workloads[];
extern const size_t workload_count;

/* Does `seconds` worth of ticks, which takes longer if the machine cannot keep up. Returns 0,
 * -ENOENT for an unknown name, or another negative errno. */
int workload_run(const char *name, double seconds);

#endif
