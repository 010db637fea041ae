/* One fit to some rows, with every choice already made; training.h makes the choices. */
#ifndef PREDICTOR_ENERGY_FITTING_H
#define PREDICTOR_ENERGY_FITTING_H

#include "predictor/energy/model.h"
#include "predictor/energy/regression.h"
#include "predictor/energy/selection.h"

enum energy_method {
    ENERGY_ROBUST,
    ENERGY_NNLS,
    ENERGY_RIDGE,
    ENERGY_SVR
};

/* Their names, in order, then NULL. */
extern const char *const energy_method_names[];

struct energy_recipe {
    enum energy_method method;
    uint64_t features;
    double idle_watts; /* NAN to fit it; a row's own comes before either */
    double penalty;    /* NAN to choose it */
    double epsilon;    /* for SVR, in joules */
    bool intercept;
    /* As in the paper: errors in joules, all rows alike and no knees. Otherwise errors are
     * relative and all apps alike. */
    bool plain;
    bool same_apps; /* tune for new versions of these apps, rather than for new apps */
};

/* Rows made ready for solving with any penalty. */
struct energy_design {
    const struct energy_recipe *recipe;
    struct energy_fit fit;
    struct regression problem;
    /* For each column: the number in `fit` that it finds, and what the column was divided by. */
    double *unknowns[REGRESSION_MOST_COLUMNS], scales[REGRESSION_MOST_COLUMNS];
    int features[REGRESSION_MOST_COLUMNS]; /* negative for idle power and the intercept */
    double mean_joules;
};

/* Returns 0 or -ENOMEM. The design must not be moved, and must be cleared either way. */
int energy_design_prepare(struct energy_design *design, const struct energy_selection *selection,
                          const struct energy_recipe *recipe, bool with_knees);

/* Sets the prices in design->fit. Returns 0 or -ENOMEM. */
int energy_design_solve(struct energy_design *design, double penalty);

void energy_design_clear(struct energy_design *design);

#endif
