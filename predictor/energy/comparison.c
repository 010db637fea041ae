#include "predictor/energy/comparison.h"

#include <errno.h>
#include <math.h>

/* However low the limit, a pass need not rule out a rise that is less than this above it. */
#define LEAST_MARGIN 0.02

/* An interval that is this share of the margin wide is as good as a point. */
#define NARROW 0.5

/* Both sides must be priced by the same fit, so it may need only what every run has. */
static uint64_t common_usage(const struct energy_runs runs[ENERGY_SIDES])
{
    uint64_t usage = ENERGY_USAGE;
    for (int side = 0; side < ENERGY_SIDES; side++) {
        for (size_t i = 0; i < runs[side].count; i++)
            usage &= runs[side].samples[i].usage;
    }
    return usage;
}

static void summarise(const struct energy_runs *runs, const struct energy_fit *fit,
                      double idle_watts, struct energy_side *side, struct energy_estimate *doubts)
{
    double count = (double)runs->count;
    for (size_t i = 0; i < runs->count; i++) {
        const struct energy_sample *sample = &runs->samples[i];
        struct energy_estimate estimate = energy_fit_estimate(fit, sample, idle_watts);
        statistics_add(&side->joules, estimate.joules);
        side->calls += energy_sample_calls(sample) / count;
        side->amounts[ENERGY_PART_IDLE] += sample->seconds / count;
        for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
            side->amounts[feature] += sample->amounts[feature] / count;
        for (int part = 0; part < ENERGY_PART_COUNT; part++)
            side->parts[part] += estimate.parts[part] / count;
        doubts->above_training |= estimate.above_training;
        doubts->duration_is_outside |= estimate.duration_is_outside;
        doubts->lacks_computing |= estimate.lacks_computing;
    }
}

static struct change change_in_pairs(const struct energy_runs runs[ENERGY_SIDES],
                                     const struct energy_fit *fit, double idle_watts,
                                     const struct energy_side sides[ENERGY_SIDES])
{
    struct moments differences = {0};
    for (size_t i = 0; i < runs[ENERGY_BEFORE].count; i++) {
        double shares[ENERGY_SIDES];
        for (int side = 0; side < ENERGY_SIDES; side++)
            shares[side] = energy_fit_estimate(fit, &runs[side].samples[i], idle_watts).joules /
                           sides[side].joules.mean;
        statistics_add(&differences, shares[ENERGY_AFTER] - shares[ENERGY_BEFORE]);
    }
    return statistics_paired_change(&sides[ENERGY_BEFORE].joules, &sides[ENERGY_AFTER].joules,
                                    &differences);
}

static void find_causes(struct energy_comparison *comparison)
{
    const struct energy_side *before = &comparison->sides[ENERGY_BEFORE],
                             *after = &comparison->sides[ENERGY_AFTER];
    int order[ENERGY_PART_COUNT];
    for (int part = 0; part < ENERGY_PART_COUNT; part++)
        comparison->part_changes[part] = after->parts[part] - before->parts[part];
    energy_rank_parts(comparison->part_changes, order);
    for (int i = 0; i < ENERGY_PART_COUNT; i++) {
        int part = order[i];
        if (fabs(before->amounts[part] - after->amounts[part]) > 1e-9 * before->amounts[part])
            comparison->causes[comparison->cause_count++] = part;
    }
}

/*
 * A gate that trips on noise gets switched off, and one that passes on noise guards nothing. So a
 * rise must rule out no change, and a pass must rule out a rise as far above the limit.
 *
 * Asking again after each few runs would give chance many tries at that. A comparison is settled
 * only once the limit itself is outside the interval, which chance hardly ever brings about.
 */
static void judge(struct energy_comparison *comparison, double limit)
{
    const struct change *change = &comparison->change;
    double margin = fmax(limit, LEAST_MARGIN);
    if (change->share > limit)
        comparison->verdict = change->low <= 0 ? ENERGY_CANNOT_TELL : ENERGY_ROSE;
    else
        comparison->verdict = change->high >= limit + margin ? ENERGY_CANNOT_TELL : ENERGY_PASSED;
    bool is_narrow = change->high - change->low < NARROW * margin;
    comparison->is_settled = comparison->verdict != ENERGY_CANNOT_TELL &&
                             (change->low > limit || change->high < limit || is_narrow);
}

int energy_compare(const struct energy_question *question,
                   const struct energy_runs runs[ENERGY_SIDES],
                   struct energy_comparison *comparison, struct error *error)
{
    if (energy_origin_check(&runs[ENERGY_BEFORE].origin, &runs[ENERGY_AFTER].origin, error) < 0)
        return -EINVAL;
    const struct energy_fit *fit = energy_model_choose(question->model, common_usage(runs), error);
    if (!fit)
        return -EINVAL;
    *comparison = (struct energy_comparison){0};
    struct energy_side *sides = comparison->sides;
    for (int side = 0; side < ENERGY_SIDES; side++) {
        summarise(&runs[side], fit, question->idle_watts, &sides[side], &comparison->doubts);
        if (!(sides[side].joules.mean > 0))
            return error_set(error, -EINVAL,
                             "the model estimates %g J, of which a percentage means nothing",
                             sides[side].joules.mean);
    }
    comparison->change =
        question->is_paired
            ? change_in_pairs(runs, fit, question->idle_watts, sides)
            : statistics_change(&sides[ENERGY_BEFORE].joules, &sides[ENERGY_AFTER].joules);
    find_causes(comparison);
    judge(comparison, question->limit);
    return 0;
}
