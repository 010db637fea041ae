#include "predictor/energy/calibration.h"

#include "predictor/energy/training.h"

#include <errno.h>
#include <math.h>
#include <string.h>

int energy_calibration_add(struct energy_calibration *calibration, const char *workload,
                           const char *const features[2], const struct energy_sample *sample,
                           double joules)
{
    for (int i = 0; i < 2; i++) {
        int feature = features[i] ? energy_feature_find(features[i]) : -ENOENT;
        if (feature >= 0)
            calibration->features |= ENERGY_BIT(feature);
    }
    struct energy_row row = {.sample = *sample, .joules = joules, .idle_watts = NAN};
    return energy_dataset_add_row(&calibration->runs, row, workload);
}

double energy_calibration_watts(const struct energy_calibration *calibration, const char *workload)
{
    for (size_t i = 0; i < calibration->runs.count; i++) {
        const struct energy_row *row = &calibration->runs.rows[i];
        if (strcmp(row->app, workload) == 0)
            return row->joules / row->sample.seconds;
    }
    return NAN;
}

/* Only what the workloads vary gets a price: start-up calls are the same in all, and would pass
 * for idle power. */
int energy_calibration_fit(const struct energy_calibration *calibration, struct energy_model *model)
{
    struct energy_recipe recipe = energy_recipe_default();
    recipe.features = calibration->features;
    struct energy_selection all;
    if (energy_selection_all(&calibration->runs, &all) < 0)
        return -ENOMEM;
    int result = energy_train_model(&all, &recipe, model);
    free(all.rows);
    /* The workloads are steady, so their rates hold for a run of any length. */
    for (size_t i = 0; i < model->fit_count; i++)
        model->fits[i].longest_s = ENERGY_MOST;
    return result;
}
