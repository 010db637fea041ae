/* Quantiles, and the confidence interval of a change. */
#ifndef PREDICTOR_ENERGY_STATISTICS_H
#define PREDICTOR_ENERGY_STATISTICS_H

#include <stddef.h>

struct weighted_value {
    double value, weight;
};

/* The least value at or below which `share` of the weight lies. Reorders the items, of which there
 * must be one or more. */
double statistics_quantile(struct weighted_value *items, size_t count, double share);

/* Starts zeroed. */
struct moments {
    size_t count;
    double mean, squares; /* the sum of squared distances from the mean */
};

void statistics_add(struct moments *moments, double value);

/* As shares of the first mean: 0.1 is a tenth more. */
struct change {
    double share;
    double low, high; /* the 95% confidence interval; NAN unless each side has two values */
};

/* Both means must be positive. */
struct change statistics_change(const struct moments *before, const struct moments *after);

#endif
