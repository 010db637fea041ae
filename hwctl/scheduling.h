/* A thread's scheduling attributes. */
#ifndef HWCTL_SCHEDULING_H
#define HWCTL_SCHEDULING_H

#include "hwctl/protocol.h"

/* The kernel's struct sched_attr, whose header clashes with glibc's <sched.h>. */
struct scheduling {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
    struct clamp clamp;
};

/* Asks for short turns on the CPU, with which the calling thread runs as soon as it wakes, even on
 * a busy CPU. It gets no more time for that. Before Linux 6.12 this does nothing. */
void scheduling_be_prompt(void);

#endif
