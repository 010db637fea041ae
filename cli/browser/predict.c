/* eoffload fps predict */
#include "cli/browser/fps.h"
#include "cli/command.h"
#include "common/progress.h"
#include "common/text.h"
#include "predictor/fps/model_file.h"
#include "predictor/fps/search.h"
#include "predictor/fps/targets.h"
#include "preload/browser/collector/launch.h"
#include "preload/browser/placement.h"

#include <errno.h>
#include <math.h>

struct question {
    const char *model_path;
    const char *page_path; /* NULL for the average page */
    const char *program;
    enum fps_gesture gesture;
    double rate_px_s;
    bool json;
};

static int read_page(const struct question *question, const struct fps_model *model,
                     struct fps_page_vector *page, struct error *error)
{
    static char *const flags[] = {"--headless", "--disable-gpu", NULL};
    struct browser browser = {0};
    progress_start("Reading %s", question->page_path);
    int status = browser_prepare(&browser, error);
    if (status == 0)
        status = browser_launch(&browser, question->program, flags, error);
    json_auto_t *features = NULL;
    if (status == 0)
        status = browser_examine(&browser, question->page_path, &features, error);
    if (status == 0)
        *page = fps_model_project(model, features);
    browser_close(&browser);
    progress_stop();
    return status;
}

static json_t *describe_setting(const struct fps_machine *machine, const double *fps, size_t index)
{
    const struct fps_setting *setting = &machine->settings[index];
    return json_pack("{ss si sf}", "cluster", machine->clusters[setting->cluster].name, "khz",
                     (int)setting->khz, "fps", floor(fps[index] * 100) / 100);
}

static int print_answer(const struct question *question, const struct fps_machine *machine,
                        const double *fps, double target)
{
    size_t choice = fps_search(machine, fps, target);
    if (question->json) {
        json_t *settings = json_array();
        for (size_t i = 0; i < machine->setting_count; i++)
            json_array_append_new(settings, describe_setting(machine, fps, i));
        return command_print_json(
            stdout, json_pack("{ss sf sf so so}", "gesture", fps_gesture_names[question->gesture],
                              "rate_px_s", question->rate_px_s, "target_fps", target, "choice",
                              describe_setting(machine, fps, choice), "settings", settings));
    }
    printf("%-10s %6s %6s\n", "cluster", "MHz", "FPS");
    for (size_t i = 0; i < machine->setting_count; i++) {
        const struct fps_setting *setting = &machine->settings[i];
        printf("%-10s %6u %6.1f", machine->clusters[setting->cluster].name, setting->khz / 1000,
               fps[i]);
        if (i == choice)
            printf(fps[i] >= target ? "  <- the cheapest that holds %g FPS"
                                    : "  <- the fastest, as none holds %g FPS",
                   target);
        putchar('\n');
    }
    return STATUS_DONE;
}

static int predict(const struct question *question, const struct fps_model *model,
                   const struct fps_machine *machine, double *fps, struct error *error)
{
    int status = fps_model_check_machine(model, question->model_path, machine, error);
    if (status < 0)
        return status;
    if (!model->gestures[question->gesture].trained)
        return error_set(error, -ENODATA, "the model \"%s\" has not been trained for %s",
                         question->model_path, fps_gesture_names[question->gesture]);
    struct fps_page_vector page = {0};
    if (question->page_path)
        status = read_page(question, model, &page, error);
    fps_model_predict_all(&model->gestures[question->gesture], &page, question->rate_px_s, machine,
                          fps);
    return status;
}

static int answer(const struct question *question, const struct settings *settings)
{
    struct fps_targets targets;
    struct fps_model *model = NULL;
    struct placement placement = {0};
    struct error error;
    double fps[FPS_MOST_SETTINGS];
    int status = fps_targets_load(&targets, settings, &error);
    if (status == 0)
        status = fps_model_read(question->model_path, &model, &error);
    if (status == 0)
        status = placement_open(&placement, settings, &error);
    if (status == 0)
        status = predict(question, model, &placement.machine, fps, &error);
    fps_model_free(model);
    placement_close(&placement);
    if (status != 0)
        return command_fail("%s", error.message);
    return print_answer(question, &placement.machine, fps,
                        fps_targets_get(&targets, question->gesture, question->rate_px_s));
}

int fps_predict_main(int argc, char **argv)
{
    struct question question = {.program = DEFAULT_BROWSER, .rate_px_s = 1000};
    const char *gesture = fps_gesture_names[FPS_SCROLL];
    const char *min_fps = NULL;
    const struct flag flags[] = {
        {"model", "FILE", "the model (the browser's)", .text = &question.model_path},
        {"gesture", "NAME", "scroll (the default) or pinch", .text = &gesture},
        {"rate", "PX/S", "the gesture's rate (1000)", .number = &question.rate_px_s},
        {"min-fps", "FPS", "the target (the browser's)", .text = &min_fps},
        {"browser", "PROGRAM", "the Chromium that reads the page (" DEFAULT_BROWSER ")",
         .text = &question.program},
        {"json", NULL, "print one line of JSON", .is_set = &question.json},
        {0},
    };
    const struct options options = {
        "eoffload fps predict", "[PAGE.html]",
        "Shows the predicted FPS at each of this machine's settings, and the one that the browser\n"
        "would start with. Without a page, it predicts for the average one.",
        flags, .most_operands = 1};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON || (status = fps_pass_target(&options, min_fps)) != OPTIONS_GO_ON)
        return status;
    int kind = text_find_name(fps_gesture_names, gesture);
    if (kind < 0)
        return options_wrong_call(&options, "--gesture \"%s\" is not scroll or pinch", gesture);
    if (question.rate_px_s <= 0)
        return options_wrong_call(&options, "--rate %g is not above 0", question.rate_px_s);
    question.gesture = (enum fps_gesture)kind;
    question.page_path = argv[0];
    AUTO_FREE char *model_path = fps_choose_model_path(question.model_path);
    question.model_path = model_path;
    struct settings *settings = model_path ? fps_load_settings(question.program) : NULL;
    status = settings ? answer(&question, settings) : STATUS_FAILED;
    settings_free(settings);
    return status;
}
