/* Makes a model from samples. Those whose gesture moved nothing are left out. */
#ifndef PREDICTOR_FPS_TRAINING_TRAIN_H
#define PREDICTOR_FPS_TRAINING_TRAIN_H

#include "predictor/fps/model.h"
#include "predictor/fps/samples.h"
#include "predictor/fps/training/example.h"

/* A gesture with fewer samples gets no network. */
#define FPS_LEAST_SAMPLES 20

struct fps_training {
    const struct fps_samples *samples;
    const bool *pages; /* which to learn from; NULL for all */
    bool without_features;
    uint64_t seed;
};

/* The same training gives the same model. Returns 0 or a negative errno. */
int fps_train(const struct fps_training *training, struct fps_model **model, struct error *error);

/* Gives the malloc'd examples that the model's network for a gesture learns from. Returns 0 or
 * -ENOMEM. */
int fps_training_examples(const struct fps_training *training, const struct fps_model *model,
                          enum fps_gesture gesture, struct examples *examples);

#endif
