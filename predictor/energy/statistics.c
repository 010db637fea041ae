#include "predictor/energy/statistics.h"

#include "common/macros.h"
#include "common/random.h"

#include <math.h>

static void swap(struct weighted_value *a, struct weighted_value *b)
{
    struct weighted_value kept = *a;
    *a = *b;
    *b = kept;
}

/* Selection rather than sorting, so that training stays linear in the rows. */
double statistics_quantile(struct weighted_value *items, size_t count, double share)
{
    double wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted += items[i].weight * share;
    for (uint64_t seed = 0;;) {
        double pivot = items[random_below(&seed, count)].value, below = 0, equal = 0;
        size_t smaller = 0, larger = count;
        for (size_t i = 0; i < larger;) {
            if (items[i].value < pivot) {
                below += items[i].weight;
                swap(&items[i++], &items[smaller++]);
            } else if (items[i].value > pivot) {
                swap(&items[i], &items[--larger]);
            } else {
                equal += items[i++].weight;
            }
        }
        if (smaller > 0 && wanted <= below) {
            count = smaller;
        } else if (larger < count && wanted > below + equal) {
            wanted -= below + equal;
            items += larger;
            count -= larger;
        } else {
            return pivot;
        }
    }
}

void statistics_add(struct moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

/* The 97.5th percentile of Student's t, with the degrees of freedom rounded down. */
static double student_t(double freedom)
{
    static const double few[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    double whole = fmax(1, floor(freedom + 1e-9));
    if (whole < 10)
        return few[(size_t)whole - 1];
    return 1.96 + 2.372 / whole + 3.1 / (whole * whole);
}

/* The variance of the logarithm of the mean. */
static double relative_variance(const struct moments *moments)
{
    double count = (double)moments->count;
    return moments->squares / (count - 1) / count / (moments->mean * moments->mean);
}

/* The interval is that of the ratio's logarithm, which keeps it above -100%. */
static struct change change_of(double ratio, double variance, double freedom)
{
    double factor = variance > 0 ? exp(student_t(freedom) * sqrt(variance)) : 1;
    return (struct change){ratio - 1, ratio / factor - 1, ratio * factor - 1};
}

struct change statistics_change(const struct moments *before, const struct moments *after)
{
    double ratio = after->mean / before->mean;
    const struct moments *larger = before->count > after->count ? before : after;
    if (larger->count < 2)
        return (struct change){ratio - 1, NAN, NAN};
    if (before->count < 2 || after->count < 2)
        return change_of(ratio, relative_variance(larger) * (double)(larger->count + 1),
                         (double)(larger->count - 1));
    /* Welch's. */
    double a = relative_variance(before), b = relative_variance(after);
    return change_of(
        ratio, a + b,
        (a + b) * (a + b) /
            (a * a / (double)(before->count - 1) + b * b / (double)(after->count - 1)));
}

struct change statistics_paired_change(const struct moments *before, const struct moments *after,
                                       const struct moments *differences)
{
    double count = (double)differences->count;
    if (differences->count < 2)
        return statistics_change(before, after);
    return change_of(after->mean / before->mean, differences->squares / (count - 1) / count,
                     count - 1);
}
