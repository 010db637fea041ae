/* Frequency domains: the kernel's cpufreq policies, as they are found in sysfs. */
#ifndef HWCTL_DOMAIN_H
#define HWCTL_DOMAIN_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Ascending, without repeats. Zeroed is empty; free `khz`. */
struct steps {
    uint32_t *khz;
    size_t count;
    size_t capacity;
};

struct domain {
    char folder[32]; /* under SYSFS_CPU_FOLDER: "cpufreq/policy4" or "cpu4/cpufreq" */
    cpu_set_t cpus;  /* the offline ones too */
    uint32_t min_khz;
    uint32_t max_khz;
    struct steps steps; /* empty if any frequency in the range will do */
};

struct domains {
    struct domain *items;
    size_t count;
    size_t capacity;
};

/* Returns 0 or -ENOMEM. */
int steps_add(struct steps *steps, uint32_t khz);

/* Finds the domains of `cpus` under `cpu_folder`, but for those that cannot be read, as when all
 * their CPUs are offline. Returns 0 or -ENOMEM. Clear `domains` in either case. */
int domains_find(const char *cpu_folder, const cpu_set_t *cpus, struct domains *domains);

void domains_clear(struct domains *domains);

/* Reads the range and steps anew: switching boost changes them. Returns 0, or a negative errno
 * with the domain unchanged. */
int domain_read_range(const char *cpu_folder, struct domain *domain);

/* Returns the lowest frequency from `khz` up that the domain has, or else its highest. */
uint32_t domain_round_up(const struct domain *domain, uint32_t khz);

#endif
