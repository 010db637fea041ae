#include "predictor/fps/search.h"

/* Isotonic regression: a value below the run before it is pooled with that run. */
static void pool_violators(double *values, size_t count)
{
    for (size_t last = 1; last < count; last++) {
        size_t first = last;
        double sum = values[last];
        while (first > 0 && values[first - 1] > sum / (double)(last - first + 1))
            sum += values[--first];
        for (size_t i = first; i <= last; i++)
            values[i] = sum / (double)(last - first + 1);
    }
}

void fps_make_monotonic(const struct fps_machine *machine, double *fps)
{
    for (size_t i = 0; i < machine->cluster_count; i++)
        pool_violators(fps + machine->clusters[i].first_setting,
                       machine->clusters[i].setting_count);
}

/* Returns `end` where none reaches it. */
static size_t first_reaching(const double *fps, size_t begin, size_t end, double target)
{
    while (begin < end) {
        size_t middle = begin + (end - begin) / 2;
        if (fps[middle] >= target)
            end = middle;
        else
            begin = middle + 1;
    }
    return begin;
}

size_t fps_search(const struct fps_machine *machine, const double *fps, double target)
{
    const struct fps_setting *best = NULL;
    for (size_t i = 0; i < machine->cluster_count; i++) {
        size_t begin = machine->clusters[i].first_allowed;
        size_t end = machine->clusters[i].last_allowed + 1;
        /* The lowest frequency need not be the cheapest: voltage tables have dips. */
        for (size_t j = first_reaching(fps, begin, end, target); j < end; j++) {
            if (!best || machine->settings[j].power < best->power)
                best = &machine->settings[j];
        }
    }
    return best ? (size_t)(best - machine->settings) : fps_machine_fastest(machine);
}
