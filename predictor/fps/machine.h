/* The settings that a renderer can be given on one machine, and what each costs. */
#ifndef PREDICTOR_FPS_MACHINE_H
#define PREDICTOR_FPS_MACHINE_H

#include "common/error.h"

#include <stdint.h>

#define FPS_MOST_CLUSTERS 8
#define FPS_MOST_STEPS 20 /* of one cluster; a longer list is thinned */
#define FPS_MOST_SETTINGS (FPS_MOST_CLUSTERS * FPS_MOST_STEPS)

struct fps_setting {
    size_t cluster;
    uint32_t khz;
    double speed; /* capacity times frequency; the machine's fastest setting has 1 */
    double power; /* of one busy CPU, in any unit */
};

/* Zeroed, it has no clusters. Settings are in order of cluster, then frequency. */
struct fps_machine {
    char name[256]; /* tells machines apart, so that a model stays with its own */
    struct fps_cluster {
        char name[16];
        unsigned first_cpu;
        size_t first_setting;
        size_t setting_count;
        size_t first_allowed, last_allowed; /* of the settings */
    } clusters[FPS_MOST_CLUSTERS];
    size_t cluster_count;
    struct fps_setting settings[FPS_MOST_SETTINGS];
    size_t setting_count;
};

/* Adds a cluster with ascending steps, whose fastest has the speed `top_speed`. Its power is a
 * guess from its speed. Returns 0, or -ERANGE for no steps or too many clusters. */
int fps_machine_add_cluster(struct fps_machine *machine, const char *name, unsigned first_cpu,
                            double top_speed, const uint32_t *steps_khz, size_t step_count);

/* Replaces the guessed power with that of a table of operating points, which must cover every
 * cluster. Returns 0 or a negative errno; on failure the machine is unchanged. */
int fps_machine_read_power(struct fps_machine *machine, const char *path, struct error *error);

/* Allows only the cluster's settings within these limits or, if there is none, one beside them. */
void fps_machine_limit(struct fps_machine *machine, size_t cluster, uint32_t min_khz,
                       uint32_t max_khz);

/* Of those that are allowed. */
size_t fps_machine_fastest(const struct fps_machine *machine);

#endif
