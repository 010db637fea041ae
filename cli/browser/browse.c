/* eoffload browse */
#include "cli/browser/fps.h"
#include "cli/browser/silence.h"
#include "cli/browser/summary.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "common/text.h"
#include "hwctl/sense/power.h"
#include "preload/browser/collector/launch.h"
#include "preload/browser/milestones.h"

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
    if (measured)
        fprintf(stderr, "measured by %s: %.1f J in %.1f s\n", power_meter_source(visit->meter),
                reading.joules, reading.seconds);
}

/* Opens a file at its end, and names it for the browser in a variable. Without a path, it is a file
 * without a name, which nothing can leave behind. */
static FILE *open_for_browser(const char *variable, const char *path)
{
    AUTO_FCLOSE FILE *file = path ? fopen(path, "a+e") : tmpfile();
    if (!file || fcntl(fileno(file), F_SETFD, FD_CLOEXEC) < 0)
        return NULL;
    fseeko(file, 0, SEEK_END);
    AUTO_FREE char *name =
        path ? strdup(path) : text_format("/proc/%d/fd/%d", getpid(), fileno(file));
    return name && setenv(variable, name, 1) == 0 ? TAKE(file) : NULL;
}

static int browse(const struct visit *visit, char *const *argv)
{
    AUTO_FCLOSE FILE *reports = open_for_browser("EOFFLOAD_REPORT", visit->report_path);
    if (!reports)
        return command_fail("cannot write the report \"%s\": %s",
                            visit->report_path ? visit->report_path : P_tmpdir, strerror(errno));
    AUTO_FCLOSE FILE *milestones = open_for_browser(MILESTONES_VARIABLE, NULL);
    if (!milestones)
        return command_fail("cannot make a file in %s: %s", P_tmpdir, strerror(errno));
    if (child_preload("libeoffload-browser.so") < 0)
        return STATUS_FAILED;
    int status = child_run(argv);
    if (child_did_not_start(status))
        return status;
    char reached[256];
    reached[fread(reached, 1, sizeof reached - 1, milestones)] = '\0';
    json_auto_t *report = read_report(reports);
    bool shown = report && strchr(reached, MILESTONE_SHOWN);
    if (!shown)
        browser_explain_silence(argv[0], reached, status);
    print_outcome(visit, shown || visit->json ? report : NULL);
    return status;
}

static int browse_with_settings(struct visit visit, bool measure, char *const *argv)
{
    struct settings *settings = fps_load_settings(argv[0]);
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

static const char *const browsers[] = {DEFAULT_BROWSER, "chromium-browser", "chrome",
                                       "firefox-esr",   "firefox",          NULL};

/* `eoffload browse -- chromium URL` is as likely as `eoffload browse -- URL`. */
static bool names_browser(const char *word)
{
    return word && word[0] != '-' && !strchr(word, ':') &&
           text_find_name(browsers, basename(word)) >= 0;
}

static const char *installed_browser(void)
{
    for (size_t i = 0; browsers[i]; i++) {
        AUTO_FREE char *path = child_find_program(browsers[i]);
        if (path)
            return browsers[i];
    }
    return DEFAULT_BROWSER;
}

int browse_main(int argc, char **argv)
{
    const char *program = installed_browser();
    const char *min_fps = NULL;
    const char *model = NULL;
    struct visit visit = {0};
    bool measure = false;
    const struct flag flags[] = {
        {"min-fps", "FPS", "the frame rate to hold (your calibration, or 30)", .text = &min_fps},
        {"model", "FILE", "the FPS model, or none", .text = &model},
        {"report", "FILE", "also append the report there", .text = &visit.report_path},
        {"measure", NULL, "read the machine's power sensor meanwhile", .is_set = &measure},
        {"browser", "PROGRAM", "a Chromium or a Firefox (" DEFAULT_BROWSER ", if installed)",
         .text = &program},
        {"json", NULL, "print the report as one line of JSON", .is_set = &visit.json},
        {0},
    };
    const struct options options = {"eoffload browse",
                                    "[-- BROWSER-ARGUMENT...]",
                                    "Runs a browser, and gives each scroll and pinch the cheapest "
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
