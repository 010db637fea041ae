#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"
#include "common/progress.h"
#include "predictor/energy/machine_model.h"
#include "predictor/energy/model_file.h"
#include "predictor/fps/model_file.h"
#include "predictor/fps/policy.h"
#include "predictor/fps/targets.h"
#include "preload/browser/placement.h"

#include <errno.h>
#include <string.h>

/* A machine without cpufreq, or without a trained model, is no fault of the settings. */
static int check_browser_files(const struct settings *settings, struct error *error)
{
    AUTO_FREE char *path =
        settings_get(settings, SETTING_FPS_MODEL) ? fps_model_path(settings) : NULL;
    struct fps_model *model = NULL;
    int result = path ? fps_model_read(path, &model, error) : 0;
    if (result == 0 && (model || settings_get(settings, SETTING_OPERATING_POINTS))) {
        struct placement placement;
        result = placement_open(&placement, settings, error);
        if (result == 0 && model)
            result = fps_model_check_machine(model, path, &placement.machine, error);
        placement_close(&placement);
        result = result == -ENOTSUP ? 0 : result;
    }
    fps_model_free(model);
    return result;
}

static int check_models(const struct settings *settings, struct error *error)
{
    const char *energy_model = settings_get(settings, SETTING_ENERGY_MODEL);
    int result = settings_get_choice(settings, SETTING_BROWSER_POLICY, browser_policy_names,
                                     &(int){0}, error);
    if (result == 0)
        result = fps_targets_load(&(struct fps_targets){0}, settings, error);
    if (result == 0)
        result = check_browser_files(settings, error);
    if (result == 0 && energy_model && strcmp(energy_model, ENERGY_MACHINE_MODEL) != 0)
        result = energy_model_load(energy_model, &(struct energy_model){0}, error);
    return result;
}

static int check_program(const char *program, const char *core, struct error *error)
{
    struct settings *settings;
    int result = settings_load(program, &settings, error);
    if (result == 0)
        result = check_models(settings, error);
    settings_free(settings);
    if (result < 0 || !core)
        return result;
    struct probe probe;
    probe_settings(program, core, &probe);
    return probe.reached == PROBE_SETTINGS ? 0 : error_set(error, -EINVAL, "%s", probe.trouble);
}

bool check_settings(struct findings *findings, const struct settings *settings, const char *core)
{
    struct error error;
    progress_start("Checking the settings");
    int result = 0;
    const char *program;
    for (size_t i = 0; result == 0 && (program = checked_program(settings, i)); i++)
        result = check_program(program, core, &error);
    if (result < 0)
        findings_add(findings, "settings", VERDICT_FAILED,
                     "correct that setting, or the file that it names", "%s", error.message);
    else
        findings_add(findings, "settings", VERDICT_OK, NULL, "they can be read");
    if (settings_check_variables(&error) < 0)
        findings_add(findings, "settings", VERDICT_NOTE, "rename the variable", "%s",
                     error.message);
    return result == 0;
}
