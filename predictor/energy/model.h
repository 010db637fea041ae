/* The energy model: joules as idle power times duration, plus a price for each thing counted. */
#ifndef PREDICTOR_ENERGY_MODEL_H
#define PREDICTOR_ENERGY_MODEL_H

#include "common/error.h"
#include "predictor/energy/features.h"
#include "predictor/energy/machine/power_curve.h"

#include <stddef.h>

/* The share of held-out runs that an estimate's range covered. */
#define ENERGY_RANGE_COVERAGE 0.9

struct energy_term {
    double joules;       /* for each unit of the feature */
    double knee_rate;    /* a second; units beyond it count for less and less. 0 for no knee */
    double highest_rate; /* in the training data */
};

struct energy_fit {
    uint64_t features; /* those that have a term */
    struct energy_term terms[ENERGY_FEATURE_COUNT];
    double idle_watts, intercept_joules;
    double base_joules;         /* for any call at all, beside its group's term */
    double resting_switch_rate; /* what a system-wide count holds with nothing running */
    double shortest_s, longest_s;
    double penalty;
    /* From cross-validation, as shares of the measurement and of the estimate. */
    double mean_error, error_below, error_above;

    /* Only in the model of a recognised machine, which has no terms; see machine_model.h. */
    struct power_curve curve;
    double kernel_seconds[ENERGY_FEATURE_COUNT]; /* for each unit of the feature */
};

/* The pieces of an estimate: the features, then these. */
enum {
    ENERGY_PART_IDLE = ENERGY_FEATURE_COUNT,
    ENERGY_PART_INTERCEPT,
    ENERGY_PART_COUNT
};

struct energy_model {
    char device[160], credit[400], method[16];
    size_t rows, apps;
    /* If the first needs usage figures, the second makes do with calls. */
    struct energy_fit fits[2];
    size_t fit_count;
};

struct energy_estimate {
    double joules, low_joules, high_joules;
    double idle_watts;
    double parts[ENERGY_PART_COUNT]; /* these add up to joules */
    uint64_t above_training;         /* the features with a rate that training never saw */
    bool duration_is_outside;
    bool lacks_computing; /* only the calls' CPU time is priced */
};

const char *energy_part_name(int part);

/* Lists the parts by the size of their `values`, largest first. */
void energy_rank_parts(const double values[ENERGY_PART_COUNT], int order[ENERGY_PART_COUNT]);

/* Returns the best fit that needs no usage figures beyond the set `usage`, or NULL. */
const struct energy_fit *energy_model_choose(const struct energy_model *model, uint64_t usage,
                                             struct error *error);

/* The amount of a feature that is due to the program. */
double energy_fit_amount(const struct energy_fit *fit, const struct energy_sample *sample,
                         int feature);

/* The same after the knee: what the term's price is multiplied by. */
double energy_fit_units(const struct energy_fit *fit, const struct energy_sample *sample,
                        int feature);

/* `idle_watts` replaces the fit's own unless it is NAN. */
struct energy_estimate energy_fit_estimate(const struct energy_fit *fit,
                                           const struct energy_sample *sample, double idle_watts);

#endif
