/* Cross-validation by page: each is predicted by models that were made without it. */
#ifndef PREDICTOR_FPS_TRAINING_EVALUATE_H
#define PREDICTOR_FPS_TRAINING_EVALUATE_H

#include "predictor/fps/samples.h"

#define FPS_FOLDS 5

/* Slower samples are the ones that decide a setting; the others sit at the display's limit. */
#define FPS_SLOW 55

enum fps_learner {
    FPS_NETWORK,
    FPS_NETWORK_WITHOUT_FEATURES,
    FPS_LINEAR,
    FPS_SVR,
    FPS_REPEAT, /* no learner: the same sample, measured again */
    FPS_LEARNER_COUNT
};

enum fps_subset {
    FPS_SUBSET_ALL,
    FPS_SUBSET_SLOW,
    FPS_SUBSET_SCROLL,
    FPS_SUBSET_PINCH,
    FPS_SUBSET_COUNT
};

struct fps_evaluation {
    /* Of |measured - predicted| / measured. */
    struct fps_error {
        double sum;
        size_t count;
    } errors[FPS_LEARNER_COUNT][FPS_SUBSET_COUNT];
    size_t page_count;

    /* A JSON object, to be released: for each feature, the mean share by which a prediction changes
     * when the feature goes from its lowest value to its highest. */
    json_t *importance;
};

/* Returns 0 or a negative errno. */
int fps_evaluate(const struct fps_samples *samples, uint64_t seed,
                 struct fps_evaluation *evaluation, struct error *error);

#endif
