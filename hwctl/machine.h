/* What sysfs says about each CPU. */
#ifndef HWCTL_MACHINE_H
#define HWCTL_MACHINE_H

#include "common/error.h"
#include "hwctl/domain.h"

/* 0 or NULL stands for what is not known, as of most offline CPUs. */
struct processor {
    const struct domain *domain;
    uint32_t capacity;
    uint32_t type; /* the same for the same design of core; on x86 also in order of speed */
};

struct machine {
    cpu_set_t present;
    cpu_set_t online;
    bool small_cores_offline; /* the kernel names a type of small core, and none is online */
    struct domains domains;
    struct processor processors[CPU_SETSIZE];
};

/* Returns 0 or a negative errno. Free `*found` in either case. */
int machine_read(const char *sysfs, struct machine **found, struct error *error);

/* Accepts NULL. */
void machine_free(struct machine *machine);

#endif
