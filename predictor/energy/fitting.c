#include "predictor/energy/fitting.h"

#include "predictor/energy/statistics.h"

#include <errno.h>
#include <math.h>

#define KNEE_QUANTILE 0.99
#define HUBER_THRESHOLD 0.05

/* The robust method spreads this share of all energy evenly over all calls. Measurements cannot
 * tell a cheap call from a free one, but a million more of them must not look free. */
#define BASE_SHARE 0.001

enum {
    IDLE_COLUMN = -1,
    INTERCEPT_COLUMN = -2
};

_Static_assert(ENERGY_FEATURE_COUNT + 2 <= REGRESSION_MOST_COLUMNS, "a column for each unknown");

const char *const energy_method_names[] = {"robust", "nnls", "ridge", "svr", NULL};

static double given_idle_watts(const struct energy_design *design, const struct energy_row *row)
{
    return isnan(row->idle_watts) ? design->recipe->idle_watts : row->idle_watts;
}

static void add_column(struct energy_design *design, int feature, double *unknown)
{
    design->features[design->problem.columns] = feature;
    design->unknowns[design->problem.columns++] = unknown;
}

/* Notes what holds for the rows as a whole. Returns whether any lacks an idle power. */
static bool survey_rows(struct energy_design *design, const struct energy_selection *selection)
{
    struct energy_fit *fit = &design->fit;
    double calls = 0, resting = INFINITY;
    bool fits_idle = false;
    fit->shortest_s = INFINITY;
    for (size_t i = 0; i < selection->count; i++) {
        const struct energy_row *row = selection->rows[i];
        const struct energy_sample *sample = &row->sample;
        double weight = design->problem.weights[i], idle_watts = given_idle_watts(design, row);
        design->mean_joules += weight * row->joules;
        calls += weight * energy_sample_calls(sample);
        fit->shortest_s = fmin(fit->shortest_s, sample->seconds);
        fit->longest_s = fmax(fit->longest_s, sample->seconds);
        if (sample->switches_are_system_wide)
            resting = fmin(resting, sample->amounts[ENERGY_CONTEXT_SWITCHES] / sample->seconds);
        if (isnan(idle_watts))
            fits_idle = true;
        else
            fit->idle_watts += weight * idle_watts;
    }
    if (isfinite(resting) && (fit->features & ENERGY_BIT(ENERGY_CONTEXT_SWITCHES)))
        fit->resting_switch_rate = resting;
    if (design->recipe->method == ENERGY_ROBUST && calls >= 1)
        fit->base_joules = BASE_SHARE * design->mean_joules / calls;
    return fits_idle;
}

static void survey_feature(struct energy_design *design, const struct energy_selection *selection,
                           int feature, bool with_knee, struct weighted_value *rates)
{
    struct energy_term *term = &design->fit.terms[feature];
    for (size_t i = 0; i < selection->count; i++) {
        const struct energy_sample *sample = &selection->rows[i]->sample;
        double rate = energy_fit_amount(&design->fit, sample, feature) / sample->seconds;
        rates[i] = (struct weighted_value){rate, design->problem.weights[i]};
        term->highest_rate = fmax(term->highest_rate, rate);
    }
    if (term->highest_rate < ENERGY_LEAST)
        return;
    add_column(design, feature, &term->joules);
    /* Calls come cheaper in bulk, but a second of CPU time costs the same however many there are.
     */
    if (with_knee && feature != ENERGY_CPU_SECONDS) {
        term->knee_rate = statistics_quantile(rates, selection->count, KNEE_QUANTILE);
        if (term->knee_rate == 0)
            term->knee_rate = term->highest_rate;
    }
}

static void fill_row(struct energy_design *design, size_t index, const struct energy_row *row)
{
    struct regression *problem = &design->problem;
    double unit = design->recipe->plain ? design->mean_joules : row->joules;
    double idle_watts = given_idle_watts(design, row);
    double known_joules = design->fit.base_joules * energy_sample_calls(&row->sample);
    if (!isnan(idle_watts))
        known_joules += idle_watts * row->sample.seconds;
    problem->targets[index] = (row->joules - known_joules) / unit;

    for (size_t column = 0; column < problem->columns; column++) {
        int feature = design->features[column];
        double value = 1;
        if (feature == IDLE_COLUMN)
            value = isnan(idle_watts) ? row->sample.seconds : 0;
        else if (feature != INTERCEPT_COLUMN)
            value = energy_fit_units(&design->fit, &row->sample, feature);
        problem->matrix[index * problem->columns + column] = value / unit;
    }
}

/* Gives each column a root mean square of 1, so that one penalty suits them all. */
static void scale_columns(struct energy_design *design)
{
    struct regression *problem = &design->problem;
    for (size_t row = 0; row < problem->rows; row++) {
        const double *values = regression_row(problem, row);
        for (size_t column = 0; column < problem->columns; column++)
            design->scales[column] += problem->weights[row] * values[column] * values[column];
    }
    for (size_t column = 0; column < problem->columns; column++)
        design->scales[column] = sqrt(design->scales[column]);
    for (size_t cell = 0; cell < problem->rows * problem->columns; cell++)
        problem->matrix[cell] /= design->scales[cell % problem->columns];
}

int energy_design_prepare(struct energy_design *design, const struct energy_selection *selection,
                          const struct energy_recipe *recipe, bool with_knees)
{
    *design = (struct energy_design){.recipe = recipe, .fit.features = recipe->features};
    struct regression *problem = &design->problem;
    problem->rows = selection->count;
    problem->weights = energy_selection_weights(selection, recipe->plain);
    problem->targets = calloc(problem->rows, sizeof *problem->targets);
    problem->matrix = calloc(problem->rows, REGRESSION_MOST_COLUMNS * sizeof *problem->matrix);
    AUTO_FREE struct weighted_value *rates = calloc(problem->rows, sizeof *rates);
    if (!problem->weights || !problem->targets || !problem->matrix || !rates)
        return -ENOMEM;

    if (survey_rows(design, selection))
        add_column(design, IDLE_COLUMN, &design->fit.idle_watts);
    if (recipe->intercept)
        add_column(design, INTERCEPT_COLUMN, &design->fit.intercept_joules);
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (recipe->features & ENERGY_BIT(feature))
            survey_feature(design, selection, feature, with_knees, rates);
    }
    for (size_t i = 0; i < selection->count; i++)
        fill_row(design, i, selection->rows[i]);
    scale_columns(design);
    return 0;
}

int energy_design_solve(struct energy_design *design, double penalty)
{
    struct regression *problem = &design->problem;
    for (size_t column = 0; column < problem->columns; column++)
        problem->penalties[column] = design->features[column] < 0 ? 0 : penalty;

    double solution[REGRESSION_MOST_COLUMNS] = {0};
    int result = 0;
    switch (design->recipe->method) {
    case ENERGY_ROBUST:
        result = regression_robust(problem, HUBER_THRESHOLD, solution);
        break;
    case ENERGY_NNLS:
        regression_nonnegative(problem, solution);
        break;
    case ENERGY_RIDGE:
        regression_ridge(problem, solution);
        break;
    case ENERGY_SVR:
        result = regression_support_vector(problem, design->recipe->epsilon / design->mean_joules,
                                           solution);
        break;
    }
    for (size_t column = 0; column < problem->columns; column++)
        *design->unknowns[column] = solution[column] / design->scales[column];
    design->fit.penalty = penalty;
    return result;
}

void energy_design_clear(struct energy_design *design)
{
    free(design->problem.matrix);
    free(design->problem.targets);
    free(design->problem.weights);
}
