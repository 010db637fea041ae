/* eoffload browse */
#include "cli/browser/fps.h"
#include "cli/browser/launch.h"
#include "cli/browser/summary.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static void print_reports(FILE *reports, bool json)
{
    bool any = false;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, reports) > 0;) {
        json_auto_t *report = json_loads(line, 0, NULL);
        if (!json_object_get(report, "gestures"))
            continue;
        any = true;
        if (json)
            command_print_json(stdout, TAKE(report));
        else
            browser_summary_print(stderr, report);
    }
    if (!any && json)
        command_print_json(stdout, json_pack("{s[]}", "gestures"));
    else if (!any)
        fputs("browser: no report; it showed no window of its own, or was killed\n", stderr);
}

/* Opens the report at its end, and names it for the browser. Where the user wants none, it is a
 * file without a name, which nothing can leave behind. */
static FILE *open_report(const char *path)
{
    AUTO_FCLOSE FILE *file = path ? fopen(path, "a+e") : tmpfile();
    if (!file || fcntl(fileno(file), F_SETFD, FD_CLOEXEC) < 0)
        return NULL;
    fseeko(file, 0, SEEK_END);
    AUTO_FREE char *name =
        path ? strdup(path) : text_format("/proc/%d/fd/%d", getpid(), fileno(file));
    return name && setenv("EOFFLOAD_REPORT", name, 1) == 0 ? TAKE(file) : NULL;
}

static int browse(char *const *argv, const char *report_path, bool json)
{
    AUTO_FCLOSE FILE *report = open_report(report_path);
    if (!report)
        return command_fail("cannot write the report \"%s\": %s",
                            report_path ? report_path : P_tmpdir, strerror(errno));
    if (child_preload("libeoffload-browser.so") < 0)
        return STATUS_FAILED;
    int status = child_run(argv);
    if (status != 126 && status != 127)
        print_reports(report, json);
    return status;
}

/* `eoffload browse -- chromium URL` is as likely as `eoffload browse -- URL`. */
static bool names_browser(const char *word)
{
    static const char *const names[] = {"chromium", "chromium-browser", "chrome", NULL};
    return word && word[0] != '-' && !strchr(word, ':') &&
           text_find_name(names, basename(word)) >= 0;
}

int browse_main(int argc, char **argv)
{
    const char *program = DEFAULT_BROWSER;
    const char *min_fps = NULL;
    const char *model = NULL;
    const char *report = NULL;
    bool json = false;
    const struct flag flags[] = {
        {"min-fps", "FPS", "the frame rate to hold (your calibration, or 30)", .text = &min_fps},
        {"model", "FILE", "the FPS model, or none", .text = &model},
        {"report", "FILE", "also append the report there", .text = &report},
        {"browser", "PROGRAM", "the Chromium to run (" DEFAULT_BROWSER ")", .text = &program},
        {"json", NULL, "print the report as one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {"eoffload browse",
                                    "[-- CHROMIUM-ARGUMENT...]",
                                    "Runs Chromium, and gives each scroll and pinch the cheapest "
                                    "cluster and frequency that holds\n"
                                    "your frame rate. Prints a summary when the browser has ended.",
                                    flags,
                                    .most_operands = -1,
                                    .runs_a_program = true};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON || (status = fps_pass_target(&options, min_fps)) != OPTIONS_GO_ON)
        return status;
    AUTO_FREE const char **command = calloc((size_t)argc + 2, sizeof *command);
    if (!command || (model && setenv("EOFFLOAD_FPS_MODEL", model, 1) < 0))
        return command_fail("out of memory");
    command[0] = program;
    memcpy(command + !names_browser(argv[0]), argv, (size_t)argc * sizeof *argv);
    struct settings *settings = fps_load_settings();
    if (!settings)
        return STATUS_FAILED;
    status = browse((char *const *)command,
                    report ? report : settings_get(settings, SETTING_REPORT), json);
    settings_free(settings);
    return status;
}
