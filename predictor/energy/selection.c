#include "predictor/energy/selection.h"

#include <errno.h>
#include <string.h>

static int by_app(const void *left, const void *right)
{
    const struct energy_row *a = *(const struct energy_row *const *)left;
    const struct energy_row *b = *(const struct energy_row *const *)right;
    int order = strcasecmp(a->app, b->app);
    return order ? order : (a > b) - (a < b);
}

int energy_selection_all(const struct energy_dataset *dataset, struct energy_selection *selection)
{
    selection->rows = calloc(dataset->count, sizeof *selection->rows);
    if (!selection->rows)
        return -ENOMEM;
    selection->count = dataset->count;
    for (size_t i = 0; i < dataset->count; i++)
        selection->rows[i] = &dataset->rows[i];
    qsort(selection->rows, selection->count, sizeof *selection->rows, by_app);
    return 0;
}

size_t energy_selection_run(const struct energy_selection *selection, size_t first)
{
    size_t end = first + 1;
    while (end < selection->count &&
           strcasecmp(selection->rows[end]->app, selection->rows[first]->app) == 0)
        end++;
    return end - first;
}

size_t energy_selection_apps(const struct energy_selection *selection)
{
    size_t apps = 0;
    for (size_t first = 0; first < selection->count;
         first += energy_selection_run(selection, first))
        apps++;
    return apps;
}

int energy_selection_without(const struct energy_selection *all, const size_t *folds,
                             size_t held_out, struct energy_selection *rest)
{
    *rest = (struct energy_selection){.rows = calloc(all->count, sizeof *rest->rows)};
    if (!rest->rows)
        return -ENOMEM;
    for (size_t i = 0; i < all->count; i++) {
        if (folds[i] != held_out)
            rest->rows[rest->count++] = all->rows[i];
    }
    return 0;
}

double *energy_selection_weights(const struct energy_selection *selection, bool by_row)
{
    double *weights = calloc(selection->count, sizeof *weights);
    double apps = (double)energy_selection_apps(selection);
    for (size_t first = 0, run; weights && first < selection->count; first += run) {
        run = energy_selection_run(selection, first);
        for (size_t i = first; i < first + run; i++)
            weights[i] = 1 / (by_row ? (double)selection->count : apps * (double)run);
    }
    return weights;
}
