/* eoffload fps calibrate */
#include "cli/browser/fps.h"
#include "cli/command.h"
#include "common/embed.h"
#include "common/file.h"
#include "common/text.h"
#include "predictor/fps/targets.h"
#include "preload/browser/collector/launch.h"

#include <errno.h>
#include <string.h>

EMBED(trial_page, "cli/browser/trial.html");

static const double rates_px_s[] = {300, 1500};

/* Seven, so that three tries settle it. If none is good enough, the target is the display's own. */
static const double candidates[] = {12, 15, 20, 24, 30, 40, 50};
#define FULL_FPS 60.0

/* Returns 1 for yes, 0 for no, or a negative errno. */
static int ask(struct browser *browser, enum fps_gesture gesture, double rate_px_s, double fps,
               struct error *error)
{
    json_auto_t *shown =
        page_call(&browser->page,
                  "trial => { document.body.dataset.trial = JSON.stringify(trial); return true; }",
                  json_pack("{ss sf sf}", "gesture", fps_gesture_names[gesture], "rate", rate_px_s,
                            "fps", fps));
    if (!shown)
        return error_set(error, -EPIPE, "the window was closed; nothing has been saved");
    for (;;) {
        fprintf(stderr, "A %s at %.0f px/s. Is this smooth enough? [y/n] ",
                fps_gesture_names[gesture], rate_px_s);
        AUTO_FREE char *line = NULL;
        size_t capacity;
        if (browser_interrupted() || getline(&line, &capacity, stdin) < 0)
            return error_set(error, -ECANCELED, "there was no answer; nothing has been saved");
        const char *answer = text_trim(line);
        if (text_same_name(answer, "y") || text_same_name(answer, "yes"))
            return 1;
        if (text_same_name(answer, "n") || text_same_name(answer, "no"))
            return 0;
    }
}

static int find_target(struct browser *browser, enum fps_gesture gesture, double rate_px_s,
                       struct fps_targets *targets, struct error *error)
{
    size_t low = 0;
    size_t high = ARRAY_SIZE(candidates);
    while (low < high) {
        size_t middle = (low + high) / 2;
        int accepted = ask(browser, gesture, rate_px_s, candidates[middle], error);
        if (accepted < 0)
            return accepted;
        if (accepted)
            high = middle;
        else
            low = middle + 1;
    }
    return fps_targets_set(targets, gesture, rate_px_s,
                           low < ARRAY_SIZE(candidates) ? candidates[low] : FULL_FPS);
}

static int calibrate(struct browser *browser, const char *program, char *const *flags,
                     struct fps_targets *targets, struct error *error)
{
    int status = browser_prepare(browser, error);
    if (status < 0)
        return status;
    AUTO_FREE char *path = text_format("%s/trial.html", browser->folder);
    if (!path || file_write_atomic(path, trial_page, strlen(trial_page), 0600) < 0)
        return error_set(error, -EIO, "cannot write to \"%s\"", browser->folder);
    status = browser_launch(browser, program, flags, error);
    if (status == 0)
        status = browser_load(browser, path, error);
    if (status == 0)
        fputs("Watch the window, or scroll and pinch in it yourself, and answer here.\n", stderr);
    for (enum fps_gesture gesture = 0; gesture < FPS_GESTURE_COUNT; gesture++) {
        for (size_t i = 0; i < ARRAY_SIZE(rates_px_s) && status == 0; i++)
            status = find_target(browser, gesture, rates_px_s[i], targets, error);
    }
    return status < 0 ? status : fps_targets_write_calibration(targets, error);
}

static int print_outcome(const struct fps_targets *targets, bool json)
{
    AUTO_FREE char *text = fps_targets_format(targets);
    if (json || !text)
        return command_print_json(stdout, json_pack("{ss}", "min_fps", text));
    printf("Saved %s\nThe browser uses this from its next start, unless min_fps is set.\n", text);
    return STATUS_DONE;
}

int fps_calibrate_main(int argc, char **argv)
{
    const char *program = DEFAULT_BROWSER;
    bool json = false;
    const struct flag flags[] = {
        {"browser", "PROGRAM", "the Chromium to run (" DEFAULT_BROWSER ")", .text = &program},
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        "eoffload fps calibrate", "[-- CHROMIUM-FLAG...]",
        "Lets you try a slow and a fast scroll and pinch at a few frame rates, and keeps the "
        "lowest\n"
        "that you accept as the browser's targets. There are twelve questions.",
        flags, .most_operands = -1};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct browser browser = {0};
    struct fps_targets targets = {0};
    struct error error;
    status = calibrate(&browser, program, argv, &targets, &error);
    browser_close(&browser);
    return status < 0 ? command_fail("%s", error.message) : print_outcome(&targets, json);
}
