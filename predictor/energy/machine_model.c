#include "predictor/energy/machine_model.h"

#include "common/json.h"

#include <math.h>
#include <stdio.h>

void energy_machine_model(const struct platform *platform, const json_t *costs,
                          struct energy_model *model)
{
    struct energy_fit fit = {.curve = power_curve_recognise(platform)};
    fit.idle_watts = fit.curve.points[0].watts;
    double least = json_number_at(costs, energy_feature_name(ENERGY_GET_PID));
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
        fit.kernel_seconds[feature] = fmax(json_number_at(costs, energy_feature_name(feature)),
                                           feature < ENERGY_GROUP_COUNT ? least : 0);
    *model = (struct energy_model){.fits = {fit, fit}, .fit_count = 2};
    model->fits[0].features = ENERGY_BIT(ENERGY_CPU_SECONDS);
    snprintf(model->device, sizeof model->device, "%s", fit.curve.name);
}

/* More CPU time than the machine has room for, as from a larger one, costs what it does at full
 * load. */
static struct power_range joules_for(const struct power_curve *curve, double seconds, double cpu)
{
    double load = cpu / (seconds * curve->cpus);
    struct power_range range = power_curve_at(curve, fmin(load, 1));
    double idle = curve->points[0].watts;
    double scale = seconds * (1 + fmax(load - 1, 0) * (range.watts - idle) / range.watts);
    return (struct power_range){range.watts * scale, range.low * scale, range.high * scale};
}

struct energy_estimate energy_machine_estimate(const struct energy_fit *fit,
                                               const struct energy_sample *sample,
                                               double idle_watts)
{
    struct energy_estimate estimate = {
        .idle_watts = isnan(idle_watts) ? fit->idle_watts : idle_watts,
        .lacks_computing = !(fit->features & ENERGY_BIT(ENERGY_CPU_SECONDS)),
    };
    double kernel = 0;
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (feature < ENERGY_GROUP_COUNT || !estimate.lacks_computing)
            kernel += estimate.parts[feature] =
                fit->kernel_seconds[feature] * sample->amounts[feature];
    }
    double cpu = estimate.lacks_computing ? kernel : sample->amounts[ENERGY_CPU_SECONDS];
    estimate.parts[ENERGY_CPU_SECONDS] = fmax(cpu - kernel, 0);

    struct power_range joules = joules_for(&fit->curve, sample->seconds, cpu);
    double program = fmax(joules.watts - fit->idle_watts * sample->seconds, 0);
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++)
        estimate.parts[feature] *= program > 0 ? program / fmax(cpu, kernel) : 0;
    estimate.parts[ENERGY_PART_IDLE] = estimate.idle_watts * sample->seconds;
    estimate.joules = estimate.parts[ENERGY_PART_IDLE] + program;

    /* Without its CPU time, the program may have kept a CPU busy throughout. */
    if (estimate.lacks_computing)
        joules.high = joules_for(&fit->curve, sample->seconds, fmax(cpu, sample->seconds)).high;
    estimate.low_joules = estimate.joules * joules.low / joules.watts;
    estimate.high_joules = estimate.joules * joules.high / joules.watts;
    return estimate;
}
