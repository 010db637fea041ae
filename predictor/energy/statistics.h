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
    double low, high; /* the 95% confidence interval; NAN if each side has only one value */
};

/* Both means must be positive. A side with one value is taken to be as noisy as the other. */
struct change statistics_change(const struct moments *before, const struct moments *after);

/* The same for values that were taken in pairs, which leaves out the noise that a pair shares.
 * `differences` holds each pair's after less its before, each over the mean of its side. */
struct change statistics_paired_change(const struct moments *before, const struct moments *after,
                                       const struct moments *differences);

#endif
