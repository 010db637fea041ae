#include "predictor/energy/model.h"

#include "predictor/energy/machine_model.h"

#include <math.h>

/* Past the knee, each factor of e adds this share of the knee. A flat top predicts as well, but
 * would make a busier run look no dearer. */
#define GROWTH_PAST_KNEE 0.1

/* How far past the training data a run may lie before it is called outside. */
#define MARGIN 1.1

const char *energy_part_name(int part)
{
    if (part >= ENERGY_PART_IDLE)
        return part == ENERGY_PART_IDLE ? "idle" : "intercept";
    return part == ENERGY_CPU_SECONDS ? "cpu" : energy_feature_name(part);
}

void energy_rank_parts(const double values[ENERGY_PART_COUNT], int order[ENERGY_PART_COUNT])
{
    for (int part = 0; part < ENERGY_PART_COUNT; part++) {
        int place = part;
        for (; place > 0 && fabs(values[order[place - 1]]) < fabs(values[part]); place--)
            order[place] = order[place - 1];
        order[place] = part;
    }
}

const struct energy_fit *energy_model_choose(const struct energy_model *model, uint64_t usage,
                                             struct error *error)
{
    for (size_t i = 0; i < model->fit_count; i++) {
        if (!(model->fits[i].features & ENERGY_USAGE & ~usage))
            return &model->fits[i];
    }
    error_format(error, "the model needs CPU time and other usage figures, which the input lacks; "
                        "train one with --calls-only");
    return NULL;
}

double energy_fit_amount(const struct energy_fit *fit, const struct energy_sample *sample,
                         int feature)
{
    if (feature == ENERGY_CONTEXT_SWITCHES && sample->switches_are_system_wide)
        return fmax(0, sample->amounts[feature] - fit->resting_switch_rate * sample->seconds);
    return sample->amounts[feature];
}

double energy_fit_units(const struct energy_fit *fit, const struct energy_sample *sample,
                        int feature)
{
    double amount = energy_fit_amount(fit, sample, feature);
    double knee = fit->terms[feature].knee_rate * sample->seconds;
    if (knee <= 0 || amount <= knee)
        return amount;
    return knee * (1 + GROWTH_PAST_KNEE * (log(amount) - log(knee)));
}

struct energy_estimate energy_fit_estimate(const struct energy_fit *fit,
                                           const struct energy_sample *sample, double idle_watts)
{
    if (fit->curve.cpus > 0)
        return energy_machine_estimate(fit, sample, idle_watts);
    struct energy_estimate estimate = {
        .idle_watts = isnan(idle_watts) ? fit->idle_watts : idle_watts,
        .parts[ENERGY_PART_INTERCEPT] = fit->intercept_joules,
        .duration_is_outside =
            sample->seconds * MARGIN < fit->shortest_s || sample->seconds > fit->longest_s * MARGIN,
    };
    estimate.parts[ENERGY_PART_IDLE] = estimate.idle_watts * sample->seconds;
    estimate.joules = estimate.parts[ENERGY_PART_IDLE] + fit->intercept_joules;
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        const struct energy_term *term = &fit->terms[feature];
        double amount = energy_fit_amount(fit, sample, feature);
        if (feature < ENERGY_GROUP_COUNT)
            estimate.parts[feature] = fit->base_joules * amount;
        if (fit->features & ENERGY_BIT(feature)) {
            estimate.parts[feature] += term->joules * energy_fit_units(fit, sample, feature);
            if (amount > term->highest_rate * sample->seconds * MARGIN)
                estimate.above_training |= ENERGY_BIT(feature);
        }
        estimate.joules += estimate.parts[feature];
    }
    estimate.low_joules = estimate.joules - fabs(estimate.joules) * fit->error_below;
    estimate.high_joules = estimate.joules + fabs(estimate.joules) * fit->error_above;
    return estimate;
}
