/* A scheduler made from values rather than settings, as evaluations and tests need. */
#ifndef PREDICTOR_OFFLOAD_CONFIG_H
#define PREDICTOR_OFFLOAD_CONFIG_H

#include "predictor/offload/power.h"
#include "predictor/offload/scheduler.h"

struct scheduler_config {
    enum scheduler_policy policy;
    uint64_t seed;
    const struct power_profile *power; /* NULL to minimise time */
    const char *program;               /* for the recording */
    const char *state_path;            /* NULL to remember nothing */
    const char *record_path;           /* NULL to record nothing */
    const double *clock;               /* seconds since 1970; NULL for the real ones */
};

/* The figures of the machine that we run on, with those of the user's profile in their place.
 * Returns 0 or a negative errno. */
int scheduler_read_power(const struct settings *settings, struct power_profile *power,
                         struct error *error);

/* Keeps only `clock`. Returns NULL without memory. */
struct scheduler *scheduler_create(const struct scheduler_config *config);

#endif
