/* Trains a network by back-propagation with Adam. */
#ifndef PREDICTOR_FPS_TRAINING_ADAM_H
#define PREDICTOR_FPS_TRAINING_ADAM_H

#include "predictor/fps/training/example.h"

#include <stdint.h>

/* Adds the gradient of half the example's squared error to `gradient`. */
void network_add_gradient(const struct network_weights *network, const struct example *example,
                          struct network_weights *gradient);

/* Inputs from `first_noisy` on are blurred, since they take one value for each page and the network
 * would otherwise learn the pages by heart. Returns 0 or -ENOMEM. */
int network_train(struct network_weights *network, const struct examples *examples,
                  size_t first_noisy, uint64_t seed);

#endif
