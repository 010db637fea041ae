#include "cli/browser/fps.h"

#include "cli/command.h"
#include "cli/commands.h"
#include "predictor/fps/model_file.h"
#include "predictor/fps/targets.h"
#include "preload/browser/collector/launch.h"
#include "preload/browser/family.h"

#include <string.h>

static const struct command commands[] = {
    {"collect", "replay gestures over a folder of pages, and measure their FPS", fps_collect_main},
    {"train", "make a model from the samples", fps_train_main},
    {"eval", "cross-validate the model by page, beside simpler ones", fps_eval_main},
    {"predict", "show a page's predicted FPS at every setting", fps_predict_main},
    {"calibrate", "find the lowest FPS that you accept", fps_calibrate_main},
    {0},
};

struct settings *fps_load_settings(const char *program)
{
    const char *name = basename(program);
    struct settings *settings;
    struct error error;
    int status = family_load_settings(family_of_name(name), name, &settings, &error);
    return command_accept_settings(status, settings, &error);
}

char *fps_choose_model_path(const char *given)
{
    if (given)
        return strdup(given);
    struct settings *settings = fps_load_settings(DEFAULT_BROWSER);
    char *path = settings ? fps_model_path(settings) : NULL;
    if (settings && !path)
        command_fail("the settings name no model file; give one, or set EOFFLOAD_FPS_MODEL");
    settings_free(settings);
    return path;
}

int fps_pass_target(const struct options *options, const char *min_fps)
{
    struct fps_targets targets;
    if (min_fps && fps_targets_parse(&targets, min_fps) < 0)
        return options_wrong_call(options, "--min-fps \"%s\" is not " FPS_TARGETS_SYNTAX, min_fps);
    if (min_fps && setenv("EOFFLOAD_MIN_FPS", min_fps, 1) < 0)
        return command_fail("out of memory");
    return OPTIONS_GO_ON;
}

int fps_main(int argc, char **argv)
{
    return command_dispatch("eoffload fps", "Models the frame rate of scrolling and pinching.",
                            commands, argc, argv);
}
