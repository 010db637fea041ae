#include "cli/child.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/report/lines.h"
#include "cli/report/offload_summary.h"
#include "common/file.h"
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

#define MOST_KERNELS_SHOWN 10

/* The library reads settings only, so flags reach it through the environment. */
static int pass_on(const char *variable, const char *value)
{
    return value && setenv(variable, value, 1) < 0 ? command_fail("out of memory") : STATUS_DONE;
}

static char *configured_report(const char *program)
{
    AUTO_FREE char *copy = strdup(program);
    struct settings *settings = NULL;
    settings_load(copy ? basename(copy) : program, &settings, NULL);
    char *path = settings ? file_absolute_path(settings_get(settings, SETTING_REPORT)) : NULL;
    settings_free(settings);
    return path;
}

static char *create_temporary(void)
{
    AUTO_FREE char *path = text_format("%s/eoffload-XXXXXX", file_temporary_folder());
    AUTO_CLOSE int fd = path ? mkstemp(path) : -1;
    if (fd < 0)
        command_fail("cannot create a temporary file: %s; set TMPDIR", strerror(errno));
    return fd < 0 ? NULL : TAKE(path);
}

static void keep(const json_t *reports, const char *path)
{
    size_t index;
    json_t *report;
    json_array_foreach (reports, index, report) {
        int result = json_append_line(path, report);
        if (result < 0) {
            command_fail("cannot write the report to \"%s\": %s", path, strerror(-result));
            return;
        }
    }
}

/* The summary goes to standard error, as standard output is the program's. */
static void summarize(const char *temporary, const char *kept, bool json, bool quiet, int status)
{
    struct error error;
    json_auto_t *reports = NULL;
    if (report_lines_read(temporary, &reports, &error) < 0) {
        command_fail("%s", error.message);
        return;
    }
    /* Otherwise the library has said it. */
    if (json_array_size(reports) == 0)
        settings_warn_of_variables();
    if (kept)
        keep(reports, kept);
    if (json)
        command_print_json(stderr, offload_summary_merge(reports));
    else if (!quiet && (json_array_size(reports) > 0 || !child_did_not_start(status)))
        offload_summary_print(stderr, reports, MOST_KERNELS_SHOWN);
}

int run_main(int argc, char **argv)
{
    const char *servers = NULL, *key_file = NULL, *policy = NULL, *devices = NULL,
               *objective = NULL;
    const char *report = NULL;
    bool insecure = false, json = false, quiet = false;
    const struct flag flags[] = {
        {"servers", "HOST:PORT,...", "the rpcd servers to use", .text = &servers},
        {"key-file", "FILE", "the key that they hold", .text = &key_file},
        {"insecure", NULL, "use plain TCP and no key", .is_set = &insecure},
        {"policy", "NAME", "auto, paper, local, remote or random:SEED", .text = &policy},
        {"devices", "WHOSE", "the devices that the program sees: local or server",
         .text = &devices},
        {"objective", "NAME", "what to save: time or energy", .text = &objective},
        {"report", "FILE", "also append each process's report to this file", .text = &report},
        {"json", NULL, "give the summary as one line of JSON", .is_set = &json},
        {"quiet", NULL, "give no summary", .is_set = &quiet, .letter = 'q'},
        {0},
    };
    const struct options options = {
        .command = "eoffload run",
        .operands = "-- PROGRAM [ARGUMENT...]",
        .description =
            "Runs a program with its OpenCL work offloaded where that pays, then says on standard\n"
            "error what ran where, and why. Returns the program's exit status.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
        .runs_a_program = true,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;

    /* The program, or one that it starts, may change folder before it reads the key. */
    AUTO_FREE char *key_path = file_absolute_path(key_file);
    AUTO_FREE char *kept = report ? file_absolute_path(report) : configured_report(argv[0]);
    if (child_preload("libeoffload.so") < 0)
        return STATUS_FAILED;
    AUTO_FREE char *temporary = create_temporary();
    if (!temporary)
        return STATUS_FAILED;
    status = pass_on("EOFFLOAD_SERVERS", servers) || pass_on("EOFFLOAD_KEY_FILE", key_path) ||
             pass_on("EOFFLOAD_INSECURE", insecure ? "1" : NULL) ||
             pass_on("EOFFLOAD_POLICY", policy) || pass_on("EOFFLOAD_DEVICES", devices) ||
             pass_on("EOFFLOAD_OBJECTIVE", objective) || pass_on("EOFFLOAD_REPORT", temporary);
    if (status == STATUS_DONE) {
        status = child_run(argv);
        summarize(temporary, kept, json, quiet, status);
    }
    unlink(temporary);
    return status;
}
