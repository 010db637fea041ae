#include "predictor/fps/training/baselines.h"

#include "common/macros.h"

#include <lapacke.h>
#include <linear.h>
#include <math.h>

/* LIBLINEAR has no kernels, so its inputs are the kernel's values at this many of the examples. */
#define MOST_CENTRES 200
#define KERNEL_GAMMA 0.25

struct baseline {
    enum baseline_kind kind;
    size_t input_count;
    struct example centres[MOST_CENTRES];
    size_t centre_count;
    double weights[MOST_CENTRES + 1];
};

/* Fills the terms that are weighted and summed, and returns their number. */
static size_t expand(const struct baseline *baseline, const float *inputs, double *terms)
{
    size_t count = 0;
    terms[count++] = 1;
    for (size_t i = 0; baseline->kind == BASELINE_LINEAR && i < baseline->input_count; i++)
        terms[count++] = inputs[i];
    for (size_t i = 0; i < baseline->centre_count; i++) {
        double distance = 0;
        for (size_t j = 0; j < baseline->input_count; j++)
            distance += pow(inputs[j] - baseline->centres[i].inputs[j], 2);
        terms[count++] = exp(-KERNEL_GAMMA * distance);
    }
    return count;
}

static int fit_least_squares(struct baseline *baseline, const struct examples *examples)
{
    size_t width = baseline->input_count + 1;
    AUTO_FREE double *matrix = calloc(examples->count * width, sizeof *matrix);
    AUTO_FREE double *outputs = calloc(MAX(examples->count, width), sizeof *outputs);
    if (!matrix || !outputs)
        return -1;
    for (size_t i = 0; i < examples->count; i++) {
        expand(baseline, examples->items[i].inputs, matrix + i * width);
        outputs[i] = examples->items[i].output;
    }
    double singular[NETWORK_WIDTH + 1];
    int rank;
    int status = LAPACKE_dgelsd(LAPACK_ROW_MAJOR, (int)examples->count, (int)width, 1, matrix,
                                (int)width, outputs, 1, singular, 1e-4, &rank);
    for (size_t i = 0; i < width; i++)
        baseline->weights[i] = outputs[i];
    return status;
}

static void print_nothing(UNUSED const char *text)
{
}

static int fit_support_vectors(struct baseline *baseline, const struct examples *examples)
{
    baseline->centre_count = MIN(examples->count, MOST_CENTRES);
    for (size_t i = 0; i < baseline->centre_count; i++)
        baseline->centres[i] = examples->items[i * examples->count / baseline->centre_count];
    size_t width = baseline->centre_count + 1;
    AUTO_FREE struct feature_node *nodes = calloc(examples->count * (width + 1), sizeof *nodes);
    AUTO_FREE struct feature_node **rows = calloc(examples->count, sizeof *rows);
    AUTO_FREE double *outputs = calloc(examples->count, sizeof *outputs);
    if (!nodes || !rows || !outputs)
        return -1;
    for (size_t i = 0; i < examples->count; i++) {
        double terms[MOST_CENTRES + 1];
        rows[i] = nodes + i * (width + 1);
        size_t count = expand(baseline, examples->items[i].inputs, terms);
        for (size_t j = 0; j < count; j++)
            rows[i][j] = (struct feature_node){(int)j + 1, terms[j]};
        rows[i][count].index = -1;
        outputs[i] = examples->items[i].output;
    }
    struct problem problem = {
        .l = (int)examples->count, .n = (int)width, .y = outputs, .x = rows, .bias = -1};
    struct parameter parameter = {.solver_type = L2R_L2LOSS_SVR, .eps = 1e-5, .C = 10, .p = 0.01};
    set_print_string_function(print_nothing);
    struct model *model = train(&problem, &parameter);
    for (size_t i = 0; i < width; i++)
        baseline->weights[i] = get_decfun_coef(model, (int)i + 1, 0);
    free_and_destroy_model(&model);
    return 0;
}

struct baseline *baseline_fit(enum baseline_kind kind, const struct examples *examples)
{
    AUTO_FREE struct baseline *baseline = calloc(1, sizeof *baseline);
    if (!baseline)
        return NULL;
    baseline->kind = kind;
    baseline->input_count = examples->input_count;
    int status =
        (kind == BASELINE_SVR ? fit_support_vectors : fit_least_squares)(baseline, examples);
    return status == 0 ? TAKE(baseline) : NULL;
}

double baseline_predict(const struct baseline *baseline, const float *inputs)
{
    double terms[MOST_CENTRES + 1];
    size_t count = expand(baseline, inputs, terms);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += terms[i] * baseline->weights[i];
    return sum;
}

void baseline_free(struct baseline *baseline)
{
    free(baseline);
}
