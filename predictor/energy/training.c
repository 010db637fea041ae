#include "predictor/energy/training.h"

#include "common/progress.h"
#include "predictor/energy/statistics.h"

#include <errno.h>
#include <math.h>

#define APP_FOLDS 5
#define ROW_FOLDS 10
#define FEWEST_APPS_TO_FOLD 3
#define WIDEST_RANGE 10.0

static const double penalties[] = {1e-9, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1, 100};

/* The last ones serve only plain fits, which have no knees to rein in a rare call. */
#define STRONG_PENALTIES 2

struct candidate {
    double penalty, loss;
    bool with_knees;
    double *predictions; /* for each row, from when it was held out */
};

struct validation {
    const struct energy_selection *selection;
    const struct energy_recipe *recipe;
    size_t *folds, fold_count;
    double *weights;
    struct candidate candidates[2 * ARRAY_SIZE(penalties)];
    size_t candidate_count;
};

struct energy_recipe energy_recipe_default(void)
{
    return (struct energy_recipe){
        .method = ENERGY_ROBUST,
        .features = (ENERGY_GROUPS & ~ENERGY_USER_SPACE_GROUPS) | ENERGY_USAGE,
        .idle_watts = NAN,
        .penalty = NAN,
    };
}

struct energy_recipe energy_recipe_paper(void)
{
    return (struct energy_recipe){
        .method = ENERGY_SVR,
        .features = ENERGY_GROUPS & ~ENERGY_USER_SPACE_GROUPS,
        .idle_watts = 0.7,
        .penalty = NAN,
        .epsilon = 0.1, /* the default of SVMlight, which the paper used */
        .plain = true,
    };
}

static void assign_folds(struct validation *validation)
{
    const struct energy_selection *selection = validation->selection;
    size_t apps = energy_selection_apps(selection);
    bool by_app = apps >= FEWEST_APPS_TO_FOLD && !validation->recipe->same_apps;
    validation->fold_count = by_app ? MIN(apps, APP_FOLDS) : MIN(selection->count, ROW_FOLDS);
    for (size_t first = 0, run, turn = 0; first < selection->count; first += run, turn++) {
        run = by_app ? energy_selection_run(selection, first) : 1;
        for (size_t i = first; i < first + run; i++)
            validation->folds[i] = turn % validation->fold_count;
    }
}

static int list_candidates(struct validation *validation)
{
    const struct energy_recipe *recipe = validation->recipe;
    bool is_given = !isnan(recipe->penalty);
    size_t count = ARRAY_SIZE(penalties) - (recipe->plain ? 0 : STRONG_PENALTIES);
    for (int knees = 0; knees <= !recipe->plain; knees++) {
        for (size_t i = 0; i < (is_given ? 1 : count); i++) {
            struct candidate *candidate = &validation->candidates[validation->candidate_count++];
            candidate->penalty = is_given ? recipe->penalty : penalties[i];
            candidate->with_knees = knees;
            candidate->predictions = calloc(validation->selection->count, sizeof(double));
            if (!candidate->predictions)
                return -ENOMEM;
        }
    }
    return 0;
}

/* Candidates are judged by the kind of error that their fit makes small. */
static double loss_of(const struct energy_recipe *recipe, double predicted, double joules)
{
    double error = fabs(predicted - joules);
    if (!recipe->plain)
        return error / joules;
    return recipe->method == ENERGY_SVR ? error : error * error;
}

static void predict_fold(const struct validation *validation, size_t fold,
                         const struct energy_fit *fit, struct candidate *candidate)
{
    for (size_t i = 0; i < validation->selection->count; i++) {
        if (validation->folds[i] != fold)
            continue;
        const struct energy_row *row = validation->selection->rows[i];
        candidate->predictions[i] = energy_fit_estimate(fit, &row->sample, row->idle_watts).joules;
        candidate->loss += validation->weights[i] *
                           loss_of(validation->recipe, candidate->predictions[i], row->joules);
    }
}

static int try_fold(struct validation *validation, size_t fold, bool with_knees)
{
    struct energy_selection rest;
    if (energy_selection_without(validation->selection, validation->folds, fold, &rest) < 0)
        return -ENOMEM;
    struct energy_design design;
    int result = energy_design_prepare(&design, &rest, validation->recipe, with_knees);
    for (size_t i = 0; i < validation->candidate_count && result == 0; i++) {
        struct candidate *candidate = &validation->candidates[i];
        if (candidate->with_knees == with_knees) {
            result = energy_design_solve(&design, candidate->penalty);
            predict_fold(validation, fold, &design.fit, candidate);
        }
    }
    energy_design_clear(&design);
    free(rest.rows);
    return result;
}

static int note_errors(const struct validation *validation, const double *predictions,
                       struct energy_fit *fit)
{
    size_t count = validation->selection->count;
    AUTO_FREE struct weighted_value *ratios = calloc(count, sizeof *ratios);
    if (!ratios)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        double joules = validation->selection->rows[i]->joules;
        fit->mean_error += validation->weights[i] * fabs(predictions[i] - joules) / joules;
        ratios[i].value = joules / fmax(predictions[i], joules / WIDEST_RANGE);
        ratios[i].weight = validation->weights[i];
    }
    double tail = (1 - ENERGY_RANGE_COVERAGE) / 2;
    fit->error_below = fmax(0, 1 - statistics_quantile(ratios, count, tail));
    fit->error_above = fmax(0, statistics_quantile(ratios, count, 1 - tail) - 1);
    return 0;
}

static int fit_best(struct validation *validation, struct energy_fit *fit)
{
    assign_folds(validation);
    int result = list_candidates(validation);
    PROGRESS_STEPS(validation->fold_count);
    for (size_t fold = 0; fold < validation->fold_count && result == 0; fold++) {
        result = try_fold(validation, fold, false);
        if (result == 0 && !validation->recipe->plain)
            result = try_fold(validation, fold, true);
        progress_step();
    }
    if (result < 0)
        return result;
    const struct candidate *best = &validation->candidates[0];
    for (size_t i = 1; i < validation->candidate_count; i++) {
        if (validation->candidates[i].loss < best->loss)
            best = &validation->candidates[i];
    }

    struct energy_design design;
    result =
        energy_design_prepare(&design, validation->selection, validation->recipe, best->with_knees);
    if (result == 0)
        result = energy_design_solve(&design, best->penalty);
    *fit = design.fit;
    energy_design_clear(&design);
    return result < 0 ? result : note_errors(validation, best->predictions, fit);
}

int energy_train_fit(const struct energy_selection *selection, const struct energy_recipe *recipe,
                     struct energy_fit *fit)
{
    if (selection->count < ENERGY_FEWEST_ROWS)
        return -EINVAL;
    AUTO_FREE size_t *folds = calloc(selection->count, sizeof *folds);
    AUTO_FREE double *weights = energy_selection_weights(selection, recipe->plain);
    if (!folds || !weights)
        return -ENOMEM;
    struct validation validation = {
        .selection = selection, .recipe = recipe, .folds = folds, .weights = weights};
    int result = fit_best(&validation, fit);
    for (size_t i = 0; i < validation.candidate_count; i++)
        free(validation.candidates[i].predictions);
    return result;
}

int energy_train_model(const struct energy_selection *selection, const struct energy_recipe *recipe,
                       struct energy_model *model)
{
    snprintf(model->method, sizeof model->method, "%s", energy_method_names[recipe->method]);
    model->rows = selection->count;
    model->apps = energy_selection_apps(selection);
    model->fit_count = 1;
    PROGRESS_STEPS(recipe->features & ENERGY_USAGE ? 2 : 1);
    int result = energy_train_fit(selection, recipe, &model->fits[0]);
    progress_step();
    if (result < 0 || !(recipe->features & ENERGY_USAGE))
        return result;
    struct energy_recipe calls_only = *recipe;
    calls_only.features &= ENERGY_GROUPS;
    model->fit_count = 2;
    return energy_train_fit(selection, &calls_only, &model->fits[1]);
}
