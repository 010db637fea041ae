/* A model of this machine from its own sensor's readings under steady workloads. */
#ifndef PREDICTOR_ENERGY_CALIBRATION_H
#define PREDICTOR_ENERGY_CALIBRATION_H

#include "predictor/energy/dataset.h"
#include "predictor/energy/model.h"

/* Starts zeroed. */
struct energy_calibration {
    struct energy_dataset runs;
    uint64_t features;
};

/* Adds a workload that exercised the features named in `features`, of which some may be NULL.
 * Returns 0 or -ENOMEM. */
int energy_calibration_add(struct energy_calibration *calibration, const char *workload,
                           const char *const features[2], const struct energy_sample *sample,
                           double joules);

/* What the sensor read during a workload, or NAN if it was not added. */
double energy_calibration_watts(const struct energy_calibration *calibration, const char *workload);

/* Fills in all of the model but its device and credit. Returns 0 or a negative errno. */
int energy_calibration_fit(const struct energy_calibration *calibration,
                           struct energy_model *model);

#endif
