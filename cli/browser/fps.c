#include "cli/browser/fps.h"

#include "cli/browser/launch.h"
#include "cli/command.h"
#include "cli/commands.h"

static const struct command commands[] = {
    {"collect", "replay gestures over a folder of pages, and measure their FPS", fps_collect_main},
    {"train", "make a model from the samples", fps_train_main},
    {"eval", "cross-validate the model by page, beside simpler ones", fps_eval_main},
    {"predict", "show a page's predicted FPS at every setting", fps_predict_main},
    {"calibrate", "find the lowest FPS that you accept", fps_calibrate_main},
    {0},
};

struct settings *fps_load_settings(void)
{
    struct settings *settings;
    struct error error;
    if (settings_load(DEFAULT_BROWSER, &settings, &error) == 0)
        return settings;
    command_fail("%s", error.message);
    settings_free(settings);
    return NULL;
}

int fps_main(int argc, char **argv)
{
    return command_dispatch("eoffload fps", "Models the frame rate of scrolling and pinching.",
                            commands, argc, argv);
}
