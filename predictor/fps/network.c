#include "predictor/fps/network.h"

#include <string.h>

static void run_layer(const struct network_layer *layer, const float *inputs, float *outputs)
{
    float sums[NETWORK_WIDTH];
    memcpy(sums, layer->biases, sizeof sums);
    for (size_t i = 0; i < NETWORK_WIDTH; i++) {
        if (inputs[i] != 0)
            network_add_row(sums, inputs[i], layer->weights[i]);
    }
    for (size_t i = 0; i < NETWORK_WIDTH; i++)
        outputs[i] = sums[i] > 0 ? sums[i] : 0;
}

float network_run(const struct network_weights *network, network_activations activations)
{
    for (size_t i = 0; i < NETWORK_DEPTH; i++)
        run_layer(&network->layers[i], activations[i], activations[i + 1]);
    float output = network->output_bias;
    for (size_t i = 0; i < NETWORK_WIDTH; i++)
        output += activations[NETWORK_DEPTH][i] * network->output_weights[i];
    return output;
}
