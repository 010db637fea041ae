#include "cli/energy/pricing.h"

#include "cli/command.h"
#include "common/file.h"
#include "common/numeral.h"
#include "common/settings.h"
#include "common/text.h"
#include "hwctl/sense/call_costs.h"
#include "predictor/energy/machine_model.h"
#include "predictor/energy/model_file.h"

#include <math.h>
#include <string.h>

#define MOST_WATTS 1e6
#define MOST_GRAMS_A_KWH 5000
#define JOULES_A_KWH 3.6e6

int pricing_parse_idle(const struct options *options, const char *text, double *watts)
{
    /* The paper's rule of thumb, for its phone. */
    static const char *const kinds[] = {"quiet", "background", "game", NULL};
    static const double kind_watts[] = {0.7, 0.9, 1.0};
    if (!text)
        return OPTIONS_GO_ON;
    int kind = text_find_name(kinds, text);
    if (kind >= 0)
        *watts = kind_watts[kind];
    else if (numeral_parse_flag(text, watts) < 0 || *watts < 0 || *watts > MOST_WATTS)
        return options_wrong_call(
            options,
            "--idle-watts \"%s\" is not quiet, background, game or a number from 0 to %.0f", text,
            MOST_WATTS);
    return OPTIONS_GO_ON;
}

static int parse_intensity(struct pricing *pricing, const struct options *options)
{
    double grams = NAN;
    const char *text = pricing->intensity_flag;
    if (text && (numeral_parse_flag(text, &grams) < 0 || grams < 0 || grams > MOST_GRAMS_A_KWH))
        return options_wrong_call(options,
                                  "--grid-intensity \"%s\" is not a number of grams for each kWh, "
                                  "from 0 to %d",
                                  text, MOST_GRAMS_A_KWH);
    pricing->grams_a_joule = grams / JOULES_A_KWH;
    return OPTIONS_GO_ON;
}

static int load_model(struct pricing *pricing, const char *name, const struct platform *platform)
{
    struct error error;
    if (strcmp(name, ENERGY_MACHINE_MODEL) != 0)
        return energy_model_load(name, &pricing->model, &error) < 0
                   ? command_fail("%s", error.message)
                   : OPTIONS_GO_ON;
    json_auto_t *costs = call_costs_get(pricing->machine);
    if (!costs)
        return command_fail("out of memory");
    energy_machine_model(platform, costs, &pricing->model);
    return OPTIONS_GO_ON;
}

int pricing_load(struct pricing *pricing, const struct options *options)
{
    pricing->idle_watts = NAN;
    int status = pricing_parse_idle(options, pricing->idle_flag, &pricing->idle_watts);
    if (status == OPTIONS_GO_ON)
        status = parse_intensity(pricing, options);
    if (status != OPTIONS_GO_ON)
        return status;

    struct settings *settings = command_load_settings("eoffload");
    if (!settings)
        return STATUS_FAILED;
    struct platform platform;
    platform_read(settings_get(settings, SETTING_SYSFS), &platform);
    platform_name_kind(&platform, pricing->machine);
    AUTO_FREE char *calibrated = file_user_path(USER_STATE, CALIBRATED_MODEL);
    const char *name = pricing->model_flag;
    if (!name)
        name = settings_get(settings, SETTING_ENERGY_MODEL);
    if (!name)
        name = calibrated && access(calibrated, F_OK) == 0 ? calibrated : ENERGY_MACHINE_MODEL;
    status = load_model(pricing, name, &platform);
    settings_free(settings);
    return status;
}

const struct energy_fit *pricing_fit(const struct pricing *pricing, uint64_t usage)
{
    struct error error;
    const struct energy_fit *fit = energy_model_choose(&pricing->model, usage, &error);
    if (!fit)
        command_fail("%s", error.message);
    return fit;
}
