/* What the client's time costs: the same for every activity, or by a power profile. */
#ifndef PREDICTOR_OFFLOAD_POWER_H
#define PREDICTOR_OFFLOAD_POWER_H

#include "common/error.h"

/* Watts of the whole device, but for the tail's, which come on top. */
struct power_profile {
    double computing;
    double waiting;
    double sending;
    double receiving;
    double tail;
    double tail_seconds; /* how long the radio stays up after its last packet */
};

/* Every second counts the same, so the least energy is the least time. */
extern const struct power_profile power_profile_flat;

/* Round figures for a small board on Wi-Fi. */
extern const struct power_profile power_profile_default;

/* For a device that draws this much computing and waiting; its radio is the default's. */
struct power_profile power_profile_around(double computing_watts, double waiting_watts);

/* Changes the fields that the INI file names. Returns 0, or a negative errno and changes none. */
int power_profile_load(const char *path, struct power_profile *profile, struct error *error);

/* Writes what power_profile_around gives for the two figures, which `sensor` measured. Returns 0 or
 * a negative errno. */
int power_profile_save(const char *path, double computing_watts, double waiting_watts,
                       const char *sensor);

#endif
