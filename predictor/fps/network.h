/* A fully connected network: hidden layers of ReLU units, and one linear output. */
#ifndef PREDICTOR_FPS_NETWORK_H
#define PREDICTOR_FPS_NETWORK_H

#include <stddef.h>

#define NETWORK_WIDTH 80 /* units in a hidden layer, and the most inputs */
#define NETWORK_DEPTH 5

/* Nothing but floats, so that training can treat it as one array. */
struct network_weights {
    struct network_layer {
        float weights[NETWORK_WIDTH][NETWORK_WIDTH]; /* by input, then unit */
        float biases[NETWORK_WIDTH];
    } layers[NETWORK_DEPTH];
    float output_weights[NETWORK_WIDTH];
    float output_bias;
};

/* The inputs, with zeros after them, and then what each hidden layer puts out. */
typedef float network_activations[NETWORK_DEPTH + 1][NETWORK_WIDTH];

/* Fills the activations after the first, and returns the output. */
float network_run(const struct network_weights *network, network_activations activations);

/* sum += factor * row */
static inline void network_add_row(float *restrict sum, float factor, const float *restrict row)
{
    for (size_t i = 0; i < NETWORK_WIDTH; i++)
        sum[i] += factor * row[i];
}

#endif
