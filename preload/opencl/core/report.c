#include "preload/opencl/core/report.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/settings.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/state/history.h"

#define FORMAT_VERSION 1

static char *path;
static const char *policy;
static pid_t first_process;

bool report_open(const struct settings *settings)
{
    const char *given = settings_get(settings, SETTING_REPORT);
    if (!given)
        return false;
    /* The program may change its folder before it exits. */
    path = file_absolute_path(given);
    policy = settings_get(settings, SETTING_POLICY);
    first_process = getpid();
    history_enable();
    return true;
}

static bool ran_kernels(const json_t *report)
{
    return json_integer_value(json_object_get(report, "kernels_local")) > 0 ||
           json_integer_value(json_object_get(report, "kernels_remote")) > 0;
}

void report_append(struct pool *pool, bool server_devices)
{
    if (!path)
        return;
    struct traffic traffic = pool ? pool_traffic(pool) : (struct traffic){0};
    json_t *report = json_pack(
        "{si ss so si so ss sI sI sI}", "version", FORMAT_VERSION, "library", "offload", "program",
        json_text(program_invocation_short_name), "pid", getpid(), "policy",
        json_text(policy ? policy : "auto"), "devices", server_devices ? "server" : "local",
        "bytes_sent", (json_int_t)traffic.bytes_sent, "bytes_received",
        (json_int_t)traffic.bytes_received, "round_trips", (json_int_t)traffic.round_trips);
    history_describe(report);

    /* A forked child has inherited the library, but that is not using it. */
    int result =
        getpid() == first_process || ran_kernels(report) ? json_append_line(path, report) : 0;
    json_decref(report);
    if (result < 0)
        log_warn("cannot write the report to \"%s\": %s", path, strerror(-result));
}
