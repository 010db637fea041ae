/* The programs that calibrate measures. Each does a fixed amount of one kind of work. */
#ifndef CLI_ENERGY_WORKLOADS_H
#define CLI_ENERGY_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct workload_files;

struct workload {
    const char *name;
    void (*step)(const struct workload_files *files);
    unsigned steps_a_tick; /* a tick is 10 ms */
    bool on_every_cpu;
    uint64_t features; /* what it exercises, as a set of enum energy_feature */
};

#define WORKLOAD_IDLE "idle"
#define WORKLOAD_FULL_LOAD "cpu-all"

extern const struct workload workloads[];
extern const size_t workload_count;

/* Does `seconds` worth of ticks, which takes longer if the machine cannot keep up. Returns 0,
 * -ENOENT for an unknown name, or another negative errno. */
int workload_run(const char *name, double seconds);

#endif
