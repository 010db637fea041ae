#include "cli/energy/comparison.h"

#include "cli/command.h"
#include "cli/energy/report.h"
#include "predictor/energy/statistics.h"

#include <math.h>

#define MOST_CAUSES_SHOWN 8

/* Means over one side's runs. */
struct side {
    struct moments joules;
    double calls, parts[PART_COUNT], amounts[PART_COUNT];
};

struct comparison {
    const char *device;
    struct side sides[SIDES];
    struct change change;
    double part_changes[PART_COUNT];
    int causes[PART_COUNT], cause_count; /* the parts that changed, largest first */
    json_t *doubts;
    bool fails;
};

/* Both sides must be priced by the same fit, so it may need only what every run has. */
static uint64_t common_usage(const struct energy_dataset runs[SIDES])
{
    uint64_t usage = ENERGY_USAGE;
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < runs[side].count; i++)
            usage &= runs[side].rows[i].sample.usage;
    }
    return usage;
}

/* `outside` gathers how the runs lie outside the training data. */
static void summarise(const struct energy_dataset *runs, const struct energy_fit *fit,
                      double idle_watts, struct side *side, struct energy_estimate *outside)
{
    double count = (double)runs->count;
    for (size_t i = 0; i < runs->count; i++) {
        const struct energy_sample *sample = &runs->rows[i].sample;
        struct energy_estimate estimate = energy_fit_estimate(fit, sample, idle_watts);
        statistics_add(&side->joules, estimate.joules);
        side->calls += energy_sample_calls(sample) / count;
        side->amounts[PART_IDLE] += sample->seconds / count;
        for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
            side->amounts[feature] += sample->amounts[feature] / count;
        for (int part = 0; part < PART_COUNT; part++)
            side->parts[part] += report_part_joules(&estimate, part) / count;
        outside->above_training |= estimate.above_training;
        outside->duration_is_outside |= estimate.duration_is_outside;
    }
}

static bool differs(double a, double b)
{
    return fabs(a - b) > 1e-9 * fabs(a);
}

static void find_causes(struct comparison *comparison)
{
    const struct side *before = &comparison->sides[BEFORE], *after = &comparison->sides[AFTER];
    int order[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++)
        comparison->part_changes[part] = after->parts[part] - before->parts[part];
    report_rank_parts(comparison->part_changes, order);
    for (int i = 0; i < PART_COUNT; i++) {
        if (differs(before->amounts[order[i]], after->amounts[order[i]]))
            comparison->causes[comparison->cause_count++] = order[i];
    }
}

/* A gate that trips on noise gets switched off, so the rise must also be beyond doubt. */
static void judge(struct comparison *comparison, double limit)
{
    const struct change *change = &comparison->change;
    const char *doubt = NULL;
    comparison->fails = change->share > limit && !(change->low <= 0);
    if (isnan(change->low))
        doubt = "a confidence interval needs two or more runs on each side";
    else if (change->share > limit && !comparison->fails)
        doubt = "the rise is above the limit but within the noise; use more runs";
    if (doubt)
        json_array_append_new(comparison->doubts, json_string(doubt));
}

static json_t *side_json(const struct side *side)
{
    return json_pack("{s:f, s:f, s:f, s:i}", "joules", side->joules.mean, "calls", side->calls,
                     "duration_s", side->amounts[PART_IDLE], "runs", (int)side->joules.count);
}

static int print_json(const struct comparison *comparison)
{
    const struct side *sides = comparison->sides;
    json_t *causes = json_array();
    for (int i = 0; i < comparison->cause_count; i++) {
        int part = comparison->causes[i];
        json_array_append_new(
            causes, json_pack("{s:s, s:f, s:f, s:f}", "name", report_part_name(part), "joules",
                              comparison->part_changes[part], "before", sides[BEFORE].amounts[part],
                              "after", sides[AFTER].amounts[part]));
    }
    const struct change *change = &comparison->change;
    return command_print_json(
        stdout,
        json_pack("{s:o, s:o, s:f, s:o?, s:o?, s:o, s:b, s:s, s:O}", "before",
                  side_json(&sides[BEFORE]), "after", side_json(&sides[AFTER]), "change_percent",
                  100 * change->share, "low_percent", json_real(100 * change->low), "high_percent",
                  json_real(100 * change->high), "causes", causes, "failed", comparison->fails,
                  "device", comparison->device, "warnings", comparison->doubts));
}

static void print_cause(const struct comparison *comparison, int part)
{
    bool is_time = part == PART_IDLE || part == ENERGY_CPU_SECONDS;
    const char *unit = part < ENERGY_GROUP_COUNT ? " calls" : "";
    int decimals = is_time ? 4 : 0;
    printf("  %-17s %+10.3g J   %.*f -> %.*f%s\n", report_part_name(part),
           comparison->part_changes[part], decimals, comparison->sides[BEFORE].amounts[part],
           decimals, comparison->sides[AFTER].amounts[part], is_time ? " s" : unit);
}

static int print_text(const struct comparison *comparison)
{
    printf("Estimated on %s\n", comparison->device);
    for (int side = 0; side < SIDES; side++) {
        const struct moments *joules = &comparison->sides[side].joules;
        printf("%-7s %.4g J, from %zu %s\n", side == BEFORE ? "Before:" : "After:", joules->mean,
               joules->count, joules->count == 1 ? "run" : "runs");
    }
    const struct change *change = &comparison->change;
    printf("Change: %+.1f%%", 100 * change->share);
    if (!isnan(change->low))
        printf(" (95%% confidence interval %+.1f%% to %+.1f%%)", 100 * change->low,
               100 * change->high);
    putchar('\n');
    for (int i = 0; i < MIN(comparison->cause_count, MOST_CAUSES_SHOWN); i++)
        print_cause(comparison, comparison->causes[i]);
    report_print_doubts(stdout, comparison->doubts);
    return STATUS_DONE;
}

int comparison_show(const struct pricing *pricing, const struct energy_dataset runs[SIDES],
                    double limit, bool json)
{
    const struct energy_fit *fit = pricing_fit(pricing, common_usage(runs));
    if (!fit)
        return STATUS_FAILED;
    struct comparison comparison = {.device = pricing->model.device};
    struct energy_estimate outside = {0};
    for (int side = 0; side < SIDES; side++) {
        summarise(&runs[side], fit, pricing->idle_watts, &comparison.sides[side], &outside);
        if (comparison.sides[side].joules.mean <= 0)
            return command_fail("the model estimates %g J, of which a percentage means nothing",
                                comparison.sides[side].joules.mean);
    }
    comparison.change =
        statistics_change(&comparison.sides[BEFORE].joules, &comparison.sides[AFTER].joules);
    json_auto_t *doubts = report_doubts(&outside, NULL);
    comparison.doubts = doubts;
    find_causes(&comparison);
    judge(&comparison, limit);

    int status = json ? print_json(&comparison) : print_text(&comparison);
    fflush(stdout);
    if (comparison.fails)
        return command_fail("energy rose by %.1f%%, which is above the limit of %g%%",
                            100 * comparison.change.share, 100 * limit);
    return status;
}
