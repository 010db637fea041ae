/* Reduces page features to their principal components. */
#ifndef PREDICTOR_FPS_TRAINING_COMPONENTS_H
#define PREDICTOR_FPS_TRAINING_COMPONENTS_H

#include "predictor/fps/model.h"
#include "predictor/fps/samples.h"

#define COMPONENTS_VARIANCE 0.95

/* Gives a model that has none its features, their ranges, and as many components as hold 95% of the
 * variance of the pages marked in `used`. Returns 0, -ENOMEM or -EDOM. */
int components_fit(struct fps_model *model, const struct fps_samples *samples, const bool *used);

#endif
