#include "preload/browser/config.h"

#include "common/log.h"
#include "predictor/fps/model_file.h"

#include <errno.h>

/* Having trained no model is normal, unless the settings call for one. */
static int load_model(struct browser_config *config, struct error *error)
{
    /* The model in the state folder was trained in Chromium. */
    bool wanted = config->family == FAMILY_CHROMIUM || config->policy == POLICY_PAPER ||
                  settings_get(config->settings, SETTING_FPS_MODEL);
    AUTO_FREE char *path = wanted ? fps_model_path(config->settings) : NULL;
    if (!path)
        return config->policy == POLICY_PAPER
                   ? error_set(error, -ENOENT, "the policy \"paper\" needs a model")
                   : 0;
    int status = fps_model_read(path, &config->model, error);
    if (status == -ENOENT && config->policy == POLICY_AUTO &&
        !settings_get(config->settings, SETTING_FPS_MODEL))
        return 0;
    if (status == 0)
        status = fps_model_check_machine(config->model, path, &config->placement.machine, error);
    if (status < 0)
        fps_model_free(TAKE(config->model));
    return status;
}

static int prepare_control(struct browser_config *config, struct error *error)
{
    int policy = POLICY_AUTO;
    int status = settings_get_choice(config->settings, SETTING_BROWSER_POLICY, browser_policy_names,
                                     &policy, error);
    config->policy = (enum browser_policy)policy;
    if (status == 0)
        status = fps_targets_load(&config->targets, config->settings, error);
    if (status < 0 || policy == POLICY_OBSERVE)
        return status;
    status = placement_open(&config->placement, config->settings, error);
    if (status == 0)
        status = placement_check(&config->placement, error);
    if (status < 0)
        return status;
    status = hwctl_set_terms(config->placement.hwctl, CONFIG_LAPSE_MS, HWCTL_WITHIN_LIMITS);
    if (status < 0)
        return error_set(error, status, "%s", hwctl_message(config->placement.hwctl));
    status = load_model(config, error);
    if (status < 0 && policy == POLICY_AUTO) {
        log_warn("%s; going by measured FPS alone", error->message);
        return 0;
    }
    return status;
}

int browser_config_load(struct browser_config *config, enum family family, const char *program)
{
    struct error error;
    config->family = family;
    int status = family_load_settings(family, program, &config->settings, &error);
    if (!config->settings)
        return -ENOMEM;
    settings_warn_of_variables();
    if (status < 0 || prepare_control(config, &error) < 0) {
        log_warn("%s; the browser runs as usual", error.message);
        config->policy = POLICY_OBSERVE;
        placement_close(&config->placement);
    }
    return 0;
}
