#include "predictor/offload/evaluation/contenders.h"

#include <errno.h>
#include <math.h>

#define LEAST_VARIANCE 1e-6

static int answer_by_rule(const struct trial *trial, double least_ctoc)
{
    for (size_t i = 0; i < trial->question_count; i++)
        trial->offload[i] = case_attributes(&trial->questions[i]).ctoc > least_ctoc;
    return 0;
}

static int answer_by_neighbours(const struct trial *trial, double voters)
{
    AUTO_FREE struct neighbours *neighbours = calloc(1, sizeof *neighbours);
    if (!neighbours)
        return -ENOMEM;
    for (size_t i = 0; i < trial->training_count; i++)
        neighbours_add(neighbours, case_attributes(&trial->training[i]),
                       case_should_offload(&trial->training[i]));
    for (size_t i = 0; i < trial->question_count; i++)
        trial->offload[i] =
            neighbours_vote(neighbours, case_attributes(&trial->questions[i]), (size_t)voters);
    return 0;
}

struct normal {
    double count;
    double mean;
    double squares; /* of the deviations */
};

static void normal_add(struct normal *normal, double value)
{
    double deviation = value - normal->mean;
    normal->mean += deviation / ++normal->count;
    normal->squares += deviation * (value - normal->mean);
}

/* The logarithm of the density, less a constant. */
static double normal_likelihood(const struct normal *normal, double value)
{
    double variance = MAX(normal->squares / normal->count, LEAST_VARIANCE);
    return -(log(variance) + (value - normal->mean) * (value - normal->mean) / variance) / 2;
}

struct bayes_class {
    struct normal ctoc;
    struct normal n_argset;
};

static double class_likelihood(const struct bayes_class *class, struct attributes attributes)
{
    if (class->ctoc.count == 0)
        return -INFINITY;
    return log(class->ctoc.count) + normal_likelihood(&class->ctoc, attributes.ctoc) +
           normal_likelihood(&class->n_argset, attributes.n_argset);
}

static int answer_by_naive_bayes(const struct trial *trial, UNUSED double parameter)
{
    struct bayes_class local = {0}, offload = {0};
    for (size_t i = 0; i < trial->training_count; i++) {
        struct attributes attributes = case_attributes(&trial->training[i]);
        struct bayes_class *class = case_should_offload(&trial->training[i]) ? &offload : &local;
        normal_add(&class->ctoc, attributes.ctoc);
        normal_add(&class->n_argset, attributes.n_argset);
    }
    for (size_t i = 0; i < trial->question_count; i++) {
        struct attributes attributes = case_attributes(&trial->questions[i]);
        trial->offload[i] =
            class_likelihood(&offload, attributes) > class_likelihood(&local, attributes);
    }
    return 0;
}

const struct contender contenders[CONTENDER_COUNT] = {
    {"all-local", answer_by_rule, INFINITY},
    {"all-offload", answer_by_rule, -INFINITY},
    {"rule-1.5", answer_by_rule, 1.5},
    {"rule-3", answer_by_rule, 3},
    {"random-tree", tree_answer, 101},
    {"naive-bayes", answer_by_naive_bayes, 0},
    {"ib1", answer_by_neighbours, 1},
    {"ib3", answer_by_neighbours, 3},
    {"auto", auto_answer, 0},
};
