/*
 * The model of a machine that was recognised rather than measured. Its power curve prices CPU time,
 * and the calls get the part of that which they take in its kernel.
 */
#ifndef PREDICTOR_ENERGY_MACHINE_MODEL_H
#define PREDICTOR_ENERGY_MACHINE_MODEL_H

#include "predictor/energy/model.h"

#include <jansson.h>

/* Its name, beside "phone" and "paper". */
#define ENERGY_MACHINE_MODEL "machine"

/* `costs` has the kernel's seconds for one unit of a feature, under the feature's name. A group
 * that it lacks costs what "get_pid" does, which is only the way in and out. */
void energy_machine_model(const struct platform *platform, const json_t *costs,
                          struct energy_model *model);

/* What energy_fit_estimate gives for a fit of that model. */
struct energy_estimate energy_machine_estimate(const struct energy_fit *fit,
                                               const struct energy_sample *sample,
                                               double idle_watts);

#endif
