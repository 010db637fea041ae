/* Sets of CPUs, and the kernel's way of writing them: "0-3,8". */
#ifndef HWCTL_CPUS_H
#define HWCTL_CPUS_H

#include <sched.h>
#include <stdbool.h>

/* Declares `cpu`, and runs the body for each member of the cpu_set_t that `set` points to. */
#define cpus_for_each(cpu, set) \
    for (unsigned cpu = cpus_next(set, 0); cpu < CPU_SETSIZE; cpu = cpus_next(set, cpu + 1))

/* Room for any set: at most five characters a CPU. */
struct cpus_text {
    char text[5 * CPU_SETSIZE];
};

/* Returns the first member from `cpu` on, or CPU_SETSIZE. */
unsigned cpus_next(const cpu_set_t *set, unsigned cpu);

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b);
bool cpus_within(const cpu_set_t *part, const cpu_set_t *whole);

/* Commas or white space separate the items. Returns 0, -EINVAL, or -ERANGE from CPU_SETSIZE on. */
int cpus_parse(const char *text, cpu_set_t *set);

/* Returns `buffer->text`. */
const char *cpus_format(const cpu_set_t *set, struct cpus_text *buffer);

#endif
