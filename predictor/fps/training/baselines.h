/* Simpler learners to compare the network with. They get the same inputs and outputs. */
#ifndef PREDICTOR_FPS_TRAINING_BASELINES_H
#define PREDICTOR_FPS_TRAINING_BASELINES_H

#include "predictor/fps/training/example.h"

enum baseline_kind {
    BASELINE_LINEAR, /* least squares */
    BASELINE_SVR,    /* support vector regression with a Gaussian kernel */
};

struct baseline;

/* Returns NULL if memory ran out or the fit failed. */
struct baseline *baseline_fit(enum baseline_kind kind, const struct examples *examples);

double baseline_predict(const struct baseline *baseline, const float *inputs);

/* Accepts NULL. */
void baseline_free(struct baseline *baseline);

#endif
