#include "cli/child.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/report/lines.h"
#include "cli/report/offload_summary.h"
#include "cli/report/verify_summary.h"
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

/* What the two commands are told. */
struct request {
    const char *servers, *key_file, *policy, *devices, *objective, *report;
    bool insecure, json, quiet, verifies;
};

/* The summary goes to standard error, as standard output is the program's. */
static void summarize(const char *temporary, const char *kept, const struct request *request,
                      int status)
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
    if (request->json)
        command_print_json(stderr, offload_summary_merge(reports));
    else if (request->quiet || (json_array_size(reports) == 0 && child_did_not_start(status)))
        return;
    else if (request->verifies)
        verify_summary_print(stderr, reports);
    else
        offload_summary_print(stderr, reports, MOST_KERNELS_SHOWN);
}

static int run(const struct request *request, char **argv)
{
    /* The program, or one that it starts, may change folder before it reads the key. */
    AUTO_FREE char *key_path = file_absolute_path(request->key_file);
    AUTO_FREE char *kept =
        request->report ? file_absolute_path(request->report) : configured_report(argv[0]);
    if (child_preload("libeoffload.so") < 0)
        return STATUS_FAILED;
    AUTO_FREE char *temporary = create_temporary();
    if (!temporary)
        return STATUS_FAILED;
    int status = pass_on("EOFFLOAD_SERVERS", request->servers) ||
                 pass_on("EOFFLOAD_KEY_FILE", key_path) ||
                 pass_on("EOFFLOAD_INSECURE", request->insecure ? "1" : NULL) ||
                 pass_on("EOFFLOAD_POLICY", request->policy) ||
                 pass_on("EOFFLOAD_DEVICES", request->devices) ||
                 pass_on("EOFFLOAD_OBJECTIVE", request->objective) ||
                 pass_on("EOFFLOAD_VERIFY", request->verifies ? "1" : NULL) ||
                 pass_on("EOFFLOAD_REPORT", temporary);
    if (status == STATUS_DONE) {
        status = child_run(argv);
        summarize(temporary, kept, request, status);
    }
    unlink(temporary);
    return status;
}

/* clang-format off */
#define SHARED_FLAGS(request) \
    {"servers", "HOST:PORT,...", "the rpcd servers to use", .text = &(request).servers}, \
    {"key-file", "FILE", "the key that they hold", .text = &(request).key_file}, \
    {"insecure", NULL, "use plain TCP and no key", .is_set = &(request).insecure}, \
    {"report", "FILE", "also append each process's report to this file", .text = &(request).report}, \
    {"json", NULL, "give the summary as one line of JSON", .is_set = &(request).json}
/* clang-format on */

int verify_main(int argc, char **argv)
{
    struct request request = {.policy = "remote", .devices = "local", .verifies = true};
    const struct flag flags[] = {SHARED_FLAGS(request), {0}};
    const struct options options = {
        .command = "eoffload verify",
        .operands = "-- PROGRAM [ARGUMENT...]",
        .description = "Runs each of a program's launches here and on a server, from the same "
                       "inputs, and says on\n"
                       "standard error whose results differ. The program gets the local ones. "
                       "Returns its exit status.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
        .runs_a_program = true,
    };
    int status = options_parse(&options, &argc, argv);
    return status == OPTIONS_GO_ON ? run(&request, argv) : status;
}

int run_main(int argc, char **argv)
{
    struct request request = {0};
    const struct flag flags[] = {
        SHARED_FLAGS(request),
        {"policy", "NAME", "auto, paper, local, remote or random:SEED", .text = &request.policy},
        {"devices", "WHOSE", "the devices that the program sees: local or server",
         .text = &request.devices},
        {"objective", "NAME", "what to save: time or energy", .text = &request.objective},
        {"quiet", NULL, "give no summary", .is_set = &request.quiet, .letter = 'q'},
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
    return status == OPTIONS_GO_ON ? run(&request, argv) : status;
}
