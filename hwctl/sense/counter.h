/* Runs a program and counts the system calls, CPU time and faults of its whole process tree. */
#ifndef HWCTL_SENSE_COUNTER_H
#define HWCTL_SENSE_COUNTER_H

#include "common/error.h"
#include "hwctl/sense/call_slots.h"

#include <stdbool.h>
#include <sys/types.h>

enum counter_method {
    COUNTER_AUTO, /* eBPF where it is permitted, otherwise ptrace */
    COUNTER_EBPF,
    COUNTER_PTRACE,
    COUNTER_NONE /* everything but calls */
};

/* Their names, in order, then NULL. */
extern const char *const counter_method_names[];

struct counter_job {
    enum counter_method method;
    bool waits_for_all; /* rather than ending when the first process does */
    /* Called in a new process, to exec the program; counting starts there. Must not return. */
    void (*become)(void *context);
    /* Called in the caller's process, just before the program starts and just after it ends. */
    void (*on_start)(void *context, pid_t program);
    void (*on_end)(void *context);
    void *context;
};

struct counter_usage {
    double seconds, user_seconds, system_seconds;
    uint64_t minor_faults, major_faults, voluntary_switches, forced_switches;
};

struct counter_result {
    enum counter_method method;
    int wait_status;
    bool was_executed; /* false if the exec failed */
    bool left_running; /* descendants outlived the run, and their usage is missing */
    double elapsed_seconds;
    struct counter_usage
        usage; /* of a free run: no tracer, and no waiting for others to leave a CPU */
    /* Calls that returned, as strace counts them: a task's last call, such as exit, does not. */
    uint64_t calls[CALL_SLOT_COUNT];
};

/* Returns 0 or a negative errno. The program inherits descriptors, signal handling and environment.
 * If counting cannot begin, the program is not started. */
int counter_run(const struct counter_job *job, struct counter_result *result, struct error *error);

/* For the counters themselves. */

/* How a tree spends its time, whatever else the machine does. */
struct counter_pace {
    double asleep_seconds; /* with every task blocked */
    double longest_sleep;  /* of one task, by the clock; others' work cannot shorten it */
    double width;          /* how many CPUs it wants, on average, while it computes */
};

/* How long the run would have taken with the CPUs to itself; at most usage->seconds. */
double counter_free_seconds(const struct counter_usage *usage, const struct counter_pace *pace);

unsigned counter_usable_cpus(void);

#endif
