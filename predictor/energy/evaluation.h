/* The paper's three experiments, each against simple baselines. */
#ifndef PREDICTOR_ENERGY_EVALUATION_H
#define PREDICTOR_ENERGY_EVALUATION_H

#include "predictor/energy/training.h"

/* Two versions count towards the direction figure when they differ by more than this. */
#define ENERGY_CLEAR_DIFFERENCE 0.05

enum energy_experiment {
    ENERGY_SAME_APP,   /* a model for each app, from four fifths of its versions */
    ENERGY_SAME_APPS,  /* one model, from four fifths of every app's versions */
    ENERGY_UNSEEN_APP, /* each app in turn, from the other apps */
    ENERGY_EXPERIMENT_COUNT
};

enum energy_predictor {
    ENERGY_BY_MODEL,
    ENERGY_BY_DURATION, /* times the power that suits the training apps best */
    ENERGY_BY_APP_MEAN, /* the app's mean joules; for an unseen app, the mean of the others' */
    ENERGY_BY_NOISE,    /* the paper's: the truth plus noise of 10% of the app's mean */
    ENERGY_PREDICTOR_COUNT
};

/* What came of one row. */
struct energy_outcome {
    bool is_tested, is_in_range;
    double joules[ENERGY_BY_NOISE]; /* the noise baseline needs no draw: its errors are known */
};

/* Starts zeroed. All are sums, over `apps` for errors and over `pairs` for directions. */
struct energy_score {
    size_t apps, rows;
    double in_range;
    double error[ENERGY_PREDICTOR_COUNT], squared_error[ENERGY_PREDICTOR_COUNT];
    double pairs, right_direction[ENERGY_BY_NOISE];
};

/* Fills in an outcome for each row of `all`. Rows for which too few others are left to train on
 * stay untested. Returns 0 or -ENOMEM. */
int energy_evaluate(const struct energy_selection *all, const struct energy_recipe *recipe,
                    enum energy_experiment experiment, uint64_t seed,
                    struct energy_outcome *outcomes);

/* Scores the rows of one app. */
struct energy_score energy_score_app(const struct energy_selection *app,
                                     const struct energy_outcome *outcomes);

void energy_score_add(struct energy_score *sum, const struct energy_score *part);

#endif
