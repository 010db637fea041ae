/* The verdict on two sets of runs. */
#ifndef CLI_ENERGY_COMPARISON_H
#define CLI_ENERGY_COMPARISON_H

#include "cli/energy/pricing.h"
#include "predictor/energy/dataset.h"

enum {
    BEFORE,
    AFTER,
    SIDES
};

/* Prints the change and its causes. `limit` is the share by which energy may grow, or NAN. Returns
 * the exit status. */
int comparison_show(const struct pricing *pricing, const struct energy_dataset runs[SIDES],
                    double limit, bool json);

#endif
