/* Subsets of a data set, for training on some rows and testing on others. */
#ifndef PREDICTOR_ENERGY_SELECTION_H
#define PREDICTOR_ENERGY_SELECTION_H

#include "predictor/energy/dataset.h"

/* Rows in which those of one app are next to each other. It owns `rows` but not what they point
 * to. */
struct energy_selection {
    const struct energy_row **rows;
    size_t count;
};

/* Selects every row, by app name and then in the order read. Returns 0 or -ENOMEM. */
int energy_selection_all(const struct energy_dataset *dataset, struct energy_selection *selection);

/* The number of rows, from `first` on, that belong to the same app. */
size_t energy_selection_run(const struct energy_selection *selection, size_t first);

size_t energy_selection_apps(const struct energy_selection *selection);

/* Selects the rows whose entry in `folds` is not `held_out`. Returns 0 or -ENOMEM. */
int energy_selection_without(const struct energy_selection *all, const size_t *folds,
                             size_t held_out, struct energy_selection *rest);

/* Returns a malloc'd weight for each row, or NULL. They add up to 1, and each app has as much as
 * any other unless `by_row`. */
double *energy_selection_weights(const struct energy_selection *selection, bool by_row);

#endif
