/* A sample as a learner sees it. */
#ifndef PREDICTOR_FPS_TRAINING_EXAMPLE_H
#define PREDICTOR_FPS_TRAINING_EXAMPLE_H

#include "predictor/fps/network.h"

/* The output is log(1 + FPS) scaled to 0..1, so its squared error is the paper's loss, the mean
 * squared logarithmic error, but for a constant. */
struct example {
    float inputs[NETWORK_WIDTH];
    float output;
};

struct examples {
    struct example *items;
    size_t count;
    size_t input_count;
};

#endif
