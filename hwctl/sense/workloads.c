#include "hwctl/sense/workloads.h"

#include "common/clock.h"
#include "common/macros.h"
#include "hwctl/sense/counter.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/wait.h>

#define TICK_NS (10 * NS_PER_MS)

#define CPU           \
    {                 \
        "cpu_seconds" \
    }
#define MEMORY                           \
    {                                    \
        "memory_mapping", "minor_faults" \
    }
#define MESSAGES          \
    {                     \
        "send", "receive" \
    }

/* Each kind comes at two rates, so that one is left to learn from while the other is held out. */
const struct workload workloads[] = {
    {WORKLOAD_IDLE, NULL, 0, false, {NULL}},
    {"cpu-light", exercise_compute, 3, false, CPU},
    {"cpu-one", exercise_compute, 10, false, CPU},
    {"read-light", exercise_read, 200, false, {"read"}},
    {"read-heavy", exercise_read, 1000, false, {"read"}},
    {"write-light", exercise_write, 200, false, {"write"}},
    {"write-heavy", exercise_write, 1000, false, {"write"}},
    {"stat-light", exercise_stat, 200, false, {"stat"}},
    {"stat-heavy", exercise_stat, 1000, false, {"stat"}},
    {"open-light", exercise_open, 100, false, {"open"}},
    {"open-heavy", exercise_open, 500, false, {"open"}},
    {"memory-light", exercise_touch_memory, 10, false, MEMORY},
    {"memory-heavy", exercise_touch_memory, 50, false, MEMORY},
    {"socket-light", exercise_message, 100, false, MESSAGES},
    {"socket-heavy", exercise_message, 500, false, MESSAGES},
    {"wake-light", exercise_nap, 8, false, {"context_switches"}},
    {"wake-heavy", exercise_nap, 40, false, {"context_switches"}},
    {"cpu-all-half", exercise_compute, 5, true, CPU},
    {WORKLOAD_FULL_LOAD, exercise_compute, 10, true, CPU},
};
const size_t workload_count = ARRAY_SIZE(workloads);

static void run_ticks(const struct workload *workload, const struct exercise_files *files,
                      uint64_t ticks)
{
    uint64_t start_ns = clock_now_ns();
    /* Idling takes one sleep, or the wake-ups would count as idle power. */
    for (uint64_t tick = workload->step ? 1 : ticks; tick <= ticks; tick++) {
        for (unsigned i = 0; workload->step && i < workload->steps_a_tick; i++)
            workload->step(files);
        struct timespec end = clock_timespec(start_ns + tick * TICK_NS);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    }
}

static int run_on_cpus(const struct workload *workload, const struct exercise_files *files,
                       uint64_t ticks)
{
    int result = 0, copies = workload->on_every_cpu ? (int)counter_usable_cpus() : 1;
    for (int i = 1; i < copies && result == 0; i++) {
        pid_t child = fork();
        if (child == 0) {
            run_ticks(workload, files, ticks);
            _exit(EXIT_SUCCESS);
        }
        result = child < 0 ? -errno : 0;
    }
    run_ticks(workload, files, ticks);
    while (wait(NULL) > 0)
        continue;
    return result;
}

int workload_run(const char *name, double seconds)
{
    const struct workload *workload = workloads, *end = workloads + workload_count;
    while (workload < end && strcmp(workload->name, name) != 0)
        workload++;
    if (workload == end)
        return -ENOENT;
    struct exercise_files files;
    int result = exercise_files_open(&files);
    if (result == 0)
        result = run_on_cpus(workload, &files, (uint64_t)ceil(seconds / clock_seconds(TICK_NS)));
    exercise_files_close(&files);
    return result;
}
