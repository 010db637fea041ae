#include "preload/opencl/core/report.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/line_slot.h"
#include "common/log.h"
#include "common/thread.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/state/history.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define FORMAT_VERSION 1
#define FIRST_UPDATE_NS (200 * NS_PER_MS)
#define UPDATE_PERIOD_NS NS_PER_S

static char *path;
static const char *policy;
static const char *devices = "local";
static pid_t first_process;

static struct writer {
    pthread_mutex_t lock;
    struct line_slot slot;
    json_int_t launches; /* in the line as it stands */
    bool is_closed;
} writer = {.lock = PTHREAD_MUTEX_INITIALIZER};

static json_t *describe(bool final)
{
    struct traffic traffic = engine.pool ? pool_traffic(engine.pool) : (struct traffic){0};
    json_t *report = json_pack(
        "{si ss so si so ss sI sI sI sb}", "version", FORMAT_VERSION, "library", "offload",
        "program", json_text(program_invocation_short_name), "pid", getpid(), "policy",
        json_text(policy ? policy : "auto"), "devices", devices, "bytes_sent",
        (json_int_t)traffic.bytes_sent, "bytes_received", (json_int_t)traffic.bytes_received,
        "round_trips", (json_int_t)traffic.round_trips, "partial", !final);
    history_describe(report);
    return report;
}

/* Needs the lock. A forked child has inherited the library, but that is not using it. */
static int write_line(bool final)
{
    json_auto_t *report = describe(final);
    json_int_t launches =
        json_count_at(report, "kernels_local") + json_count_at(report, "kernels_remote");
    if (final ? launches == 0 && getpid() != first_process : launches == writer.launches)
        return 0;
    writer.launches = launches;
    AUTO_FREE char *text = json_dumps(report, JSON_REAL_PRECISION(10));
    return text ? line_slot_write(&writer.slot, path, text, final) : -ENOMEM;
}

static void *keep_up_to_date(UNUSED void *argument)
{
    bool goes_on = true;
    for (uint64_t pause_ns = FIRST_UPDATE_NS; goes_on;
         pause_ns = MIN(2 * pause_ns, UPDATE_PERIOD_NS)) {
        struct timespec pause = clock_timespec(pause_ns);
        nanosleep(&pause, NULL);
        pthread_mutex_lock(&writer.lock);
        goes_on = !writer.is_closed && write_line(false) == 0;
        pthread_mutex_unlock(&writer.lock);
    }
    return NULL;
}

static void start_updating(void)
{
    pthread_t thread;
    if (thread_start(&thread, "eoffload-report", keep_up_to_date, NULL) == 0)
        pthread_detach(thread);
}

bool report_open(const struct settings *settings)
{
    const char *given = settings_get(settings, SETTING_REPORT);
    /* The program may change its folder before it exits. */
    if (!(path = file_absolute_path(given)))
        return false;
    policy = settings_get(settings, SETTING_POLICY);
    first_process = getpid();
    history_enable(start_updating);
    return true;
}

void report_note_server_devices(void)
{
    devices = "server";
}

void report_close(void)
{
    pthread_mutex_lock(&writer.lock);
    int result = path ? write_line(true) : 0;
    writer.is_closed = true;
    pthread_mutex_unlock(&writer.lock);
    if (result < 0)
        log_warn("cannot write the report to \"%s\": %s", path, strerror(-result));
}

void report_after_fork(void)
{
    writer = (struct writer){.lock = PTHREAD_MUTEX_INITIALIZER};
}
