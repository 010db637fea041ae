/* eoffload browse */
#include "cli/browser/fps.h"
#include "cli/browser/summary.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "common/text.h"
#include "hwctl/sense/power.h"
#include "preload/browser/collector/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct visit {
    const char *report_path;
    bool json;
    struct power_meter *meter; /* or NULL */
};

/* Returns the last that a browser wrote, or NULL. */
static json_t *read_report(FILE *reports)
{
    json_t *last = NULL;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, reports) > 0;) {
        json_auto_t *report = json_loads(line, 0, NULL);
        if (json_object_get(report, "gestures")) {
            json_decref(last);
            last = TAKE(report);
        }
    }
    return last;
}

static void print_outcome(const struct visit *visit, json_t *report)
{
    struct power_reading reading;
    struct error error;
    bool measured = visit->meter && power_meter_read(visit->meter, &reading, &error) == 0;
    if (visit->meter && !measured)
        command_fail("%s", error.message);
    if (visit->json) {
        json_t *result = report ? json_incref(report) : json_pack("{s[]}", "gestures");
        if (measured)
            json_object_set_new(result, "measured",
                                json_pack("{sf sf ss}", "joules", reading.joules, "seconds",
                                          reading.seconds, "source",
                                          power_meter_source(visit->meter)));
        command_print_json(stdout, result);
        return;
    }
    if (report)
        browser_summary_print(stderr, report);
    else
        fputs("browser: no report; it showed no window of its own, or was killed\n", stderr);
    if (measured)
        fprintf(stderr, "measured by %s: %.1f J in %.1f s\n", power_meter_source(visit->meter),
                reading.joules, reading.seconds);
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

static int browse(const struct visit *visit, char *const *argv)
{
    AUTO_FCLOSE FILE *reports = open_report(visit->report_path);
    if (!reports)
        return command_fail("cannot write the report \"%s\": %s",
                            visit->report_path ? visit->report_path : P_tmpdir, strerror(errno));
    if (child_preload("libeoffload-browser.so") < 0)
        return STATUS_FAILED;
    int status = child_run(argv);
    json_auto_t *report = read_report(reports);
    if (!child_did_not_start(status))
        print_outcome(visit, report);
    return status;
}

static int browse_with_settings(struct visit visit, bool measure, char *const *argv)
{
    struct settings *settings = fps_load_settings();
    if (!settings)
        return STATUS_FAILED;
    if (!visit.report_path)
        visit.report_path = settings_get(settings, SETTING_REPORT);
    struct error error;
    int status = measure ? power_meter_open(settings_get(settings, SETTING_SYSFS), POWER_MOST_HZ,
                                            &visit.meter, &error)
                         : 0;
    status = status < 0 ? command_fail("%s", error.message) : browse(&visit, argv);
    power_meter_close(visit.meter);
    settings_free(settings);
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
    struct visit visit = {0};
    bool measure = false;
    const struct flag flags[] = {
        {"min-fps", "FPS", "the frame rate to hold (your calibration, or 30)", .text = &min_fps},
        {"model", "FILE", "the FPS model, or none", .text = &model},
        {"report", "FILE", "also append the report there", .text = &visit.report_path},
        {"measure", NULL, "read the machine's power sensor meanwhile", .is_set = &measure},
        {"browser", "PROGRAM", "the Chromium to run (" DEFAULT_BROWSER ")", .text = &program},
        {"json", NULL, "print the report as one line of JSON", .is_set = &visit.json},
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
    return browse_with_settings(visit, measure, (char *const *)command);
}
