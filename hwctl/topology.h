/* Sorts a machine's CPUs into clusters, and names them. */
#ifndef HWCTL_TOPOLOGY_H
#define HWCTL_TOPOLOGY_H

#include "hwctl/hwctl.h"
#include "hwctl/machine.h"

#define FULL_CAPACITY 1024

struct cluster {
    struct hwctl_cluster view; /* points into the members below */
    char name[24];
    cpu_set_t cpus;
    unsigned *cpu_list;
    struct steps steps;
    uint32_t speed; /* of its fastest CPU; comparable only within one machine */
    uint32_t type;
};

struct topology {
    struct cluster *clusters; /* slowest first */
    size_t count;
    struct domains domains;
};

/* Returns 0, or a negative errno with `topology` untouched. */
int topology_find(const char *sysfs, struct topology *topology, struct error *error);

void topology_clear(struct topology *topology);

#endif
