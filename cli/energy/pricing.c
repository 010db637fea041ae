#include "cli/energy/pricing.h"

#include "cli/command.h"
#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"
#include "predictor/energy/model_file.h"

#include <math.h>

#define MOST_WATTS 1e6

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
    else if (text_parse_double(text, watts) < 0 || *watts < 0 || *watts > MOST_WATTS)
        return options_wrong_call(
            options,
            "--idle-watts \"%s\" is not quiet, background, game or a number from 0 to %.0f", text,
            MOST_WATTS);
    return OPTIONS_GO_ON;
}

int pricing_load(struct pricing *pricing, const struct options *options)
{
    pricing->idle_watts = NAN;
    int status = pricing_parse_idle(options, pricing->idle_flag, &pricing->idle_watts);
    if (status != OPTIONS_GO_ON)
        return status;

    struct settings *settings = command_load_settings("eoffload");
    if (!settings)
        return STATUS_FAILED;
    AUTO_FREE char *calibrated = file_user_path(USER_STATE, CALIBRATED_MODEL);
    const char *name = pricing->model_flag;
    if (!name)
        name = settings_get(settings, SETTING_ENERGY_MODEL);
    if (!name)
        name = calibrated && access(calibrated, F_OK) == 0 ? calibrated : "phone";
    struct error error;
    int result = energy_model_load(name, &pricing->model, &error);
    settings_free(settings);
    return result < 0 ? command_fail("%s", error.message) : OPTIONS_GO_ON;
}

const struct energy_fit *pricing_fit(const struct pricing *pricing, uint64_t usage)
{
    const struct energy_fit *fit = energy_model_choose(&pricing->model, usage);
    if (!fit)
        command_fail("the model needs CPU time and other usage figures, which the input lacks; "
                     "train one with --calls-only");
    return fit;
}
