/* Fitting with the penalty and the knees chosen by cross-validation among the rows given. */
#ifndef PREDICTOR_ENERGY_TRAINING_H
#define PREDICTOR_ENERGY_TRAINING_H

#include "predictor/energy/fitting.h"

#define ENERGY_FEWEST_ROWS 5

/* The default: the robust method on all features that any machine can count. */
struct energy_recipe energy_recipe_default(void);

/* The paper's general model: SVR on grouped calls, with idle power given and no intercept. */
struct energy_recipe energy_recipe_paper(void);

/* These return 0, -ENOMEM, or -EINVAL for fewer than ENERGY_FEWEST_ROWS. */
int energy_train_fit(const struct energy_selection *selection, const struct energy_recipe *recipe,
                     struct energy_fit *fit);

/* Fills in all of the model but its device and credit. */
int energy_train_model(const struct energy_selection *selection, const struct energy_recipe *recipe,
                       struct energy_model *model);

#endif
