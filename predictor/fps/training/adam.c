#include "predictor/fps/training/adam.h"

#include "common/macros.h"
#include "common/progress.h"
#include "common/random.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define BATCH 32
#define EPOCHS 60
#define LEAST_STEPS 300
#define MOST_STEPS 30000
#define LEARNING_RATE 0.003
#define WEIGHT_DECAY 0.05F
#define BLUR 0.2
#define MEAN_MEMORY 0.9F
#define SQUARE_MEMORY 0.999F

#define WEIGHT_COUNT (sizeof(struct network_weights) / sizeof(float))

struct optimiser {
    struct network_weights gradient;
    float mean[WEIGHT_COUNT];
    float square[WEIGHT_COUNT];
};

/* In eight running sums, which the compiler may keep in vectors without changing the result. */
static float dot(const float *a, const float *b)
{
    float sums[8] = {0};
    for (size_t i = 0; i < NETWORK_WIDTH; i += 8) {
        for (size_t j = 0; j < 8; j++)
            sums[j] += a[i + j] * b[i + j];
    }
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

void network_add_gradient(const struct network_weights *network, const struct example *example,
                          struct network_weights *gradient)
{
    network_activations activations;
    memcpy(activations[0], example->inputs, sizeof example->inputs);
    float error = network_run(network, activations) - example->output;
    gradient->output_bias += error;
    network_add_row(gradient->output_weights, error, activations[NETWORK_DEPTH]);
    float errors[NETWORK_WIDTH];
    for (size_t i = 0; i < NETWORK_WIDTH; i++)
        errors[i] = activations[NETWORK_DEPTH][i] > 0 ? error * network->output_weights[i] : 0;
    for (size_t layer = NETWORK_DEPTH; layer-- > 0;) {
        float earlier[NETWORK_WIDTH] = {0};
        network_add_row(gradient->layers[layer].biases, 1, errors);
        for (size_t i = 0; i < NETWORK_WIDTH; i++) {
            if (activations[layer][i] == 0)
                continue;
            network_add_row(gradient->layers[layer].weights[i], activations[layer][i], errors);
            earlier[i] = layer > 0 ? dot(network->layers[layer].weights[i], errors) : 0;
        }
        memcpy(errors, earlier, sizeof errors);
    }
}

/* Uniform, around zero. */
static float noise(uint64_t *seed, double deviation)
{
    return (float)((2 * random_unit(seed) - 1) * sqrt(3) * deviation);
}

/* He's rule, except that the blurred inputs start with no say. */
static void initialise(struct network_weights *network, size_t first_noisy, uint64_t *seed)
{
    memset(network, 0, sizeof *network);
    for (size_t layer = 0; layer < NETWORK_DEPTH; layer++) {
        size_t inputs = layer == 0 ? first_noisy : NETWORK_WIDTH;
        for (size_t i = 0; i < inputs * NETWORK_WIDTH; i++)
            network->layers[layer].weights[i / NETWORK_WIDTH][i % NETWORK_WIDTH] =
                noise(seed, sqrt(2.0 / (double)inputs));
    }
    network->output_bias = 0.5F;
}

static void take_step(struct network_weights *network, struct optimiser *optimiser, size_t step,
                      float rate)
{
    float *weights = (float *)network;
    float *gradient = (float *)&optimiser->gradient;
    float mean_scale = 1 / (1 - powf(MEAN_MEMORY, (float)step));
    float square_scale = 1 / (1 - powf(SQUARE_MEMORY, (float)step));
    for (size_t i = 0; i < WEIGHT_COUNT; i++) {
        /* The averages of a unit that never fires would otherwise sink to denormals, which are
         * slow. */
        if (gradient[i] == 0 && fabsf(optimiser->mean[i]) < 1e-12F)
            continue;
        float slope = gradient[i] / BATCH;
        gradient[i] = 0;
        optimiser->mean[i] += (1 - MEAN_MEMORY) * (slope - optimiser->mean[i]);
        optimiser->square[i] += (1 - SQUARE_MEMORY) * (slope * slope - optimiser->square[i]);
        float size = sqrtf(optimiser->square[i] * square_scale) + 1e-8F;
        weights[i] -= rate * (optimiser->mean[i] * mean_scale / size + WEIGHT_DECAY * weights[i]);
    }
}

int network_train(struct network_weights *network, const struct examples *examples,
                  size_t first_noisy, uint64_t seed)
{
    AUTO_FREE struct optimiser *optimiser = calloc(1, sizeof *optimiser);
    if (!optimiser)
        return -ENOMEM;
    initialise(network, first_noisy, &seed);
    size_t steps = MIN(MAX(EPOCHS * examples->count / BATCH, LEAST_STEPS), MOST_STEPS);
    PROGRESS_STEPS(steps);
    for (size_t step = 1; step <= steps; step++) {
        for (size_t i = 0; i < BATCH; i++) {
            struct example example = examples->items[random_below(&seed, examples->count)];
            for (size_t j = first_noisy; j < examples->input_count; j++)
                example.inputs[j] += noise(&seed, BLUR);
            network_add_gradient(network, &example, &optimiser->gradient);
        }
        double left = 1 - (double)(step - 1) / (double)steps;
        take_step(network, optimiser, step, (float)(LEARNING_RATE * left));
        progress_step();
    }
    return 0;
}
