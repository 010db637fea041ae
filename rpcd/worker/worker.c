#include "rpcd/worker/worker.h"

#include "common/options.h"
#include "hwctl/hwctl.h"
#include "rpcd/sandbox/sandbox.h"
#include "rpcd/worker/session.h"
#include "rpcd/worker/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

static noreturn void fail_to_start(const struct error *error)
{
    struct report report = {.kind = REPORT_FAILED};
    snprintf(report.text, sizeof report.text, "%s", error->message);
    control_send(WORKER_CONTROL_FD, &report, sizeof report, -1);
    _exit(STATUS_FAILED);
}

static int pin(const char *cluster, struct error *error)
{
    if (!cluster[0])
        return 0;
    struct hwctl *hwctl;
    int result = hwctl_open(NULL, &hwctl);
    if (result == 0)
        result = hwctl_confine(hwctl, cluster);
    if (result < 0)
        error_format(error, "cannot pin workers: %s", hwctl_message(hwctl));
    hwctl_close(hwctl);
    return result;
}

noreturn void worker_run(char *const *hidden)
{
    static struct worker_setup setup;
    static struct devices devices;
    static struct peer peer;
    static struct session session;

    prctl(PR_SET_NAME, WORKER_NAME, 0, 0, 0);
    fcntl(WORKER_CONTROL_FD, F_SETFD, FD_CLOEXEC);
    if (control_receive(WORKER_CONTROL_FD, &setup, sizeof setup, NULL) < 0)
        _exit(STATUS_WRONG_CALL);
    log_set_level(setup.log_level);
    peer_init(&peer, setup.limits.client_timeout_ms);

    /* The watch starts before the driver, which may load slowly while a client is waiting. */
    struct error error;
    if (pin(setup.cluster, &error) < 0 || sandbox_enter(&setup, hidden, &error) < 0 ||
        watch_start(&peer, &session, &error) < 0 ||
        devices_open(&devices, setup.device, &error) < 0)
        fail_to_start(&error);
    session_init(&session, &peer, &devices, &setup.limits);

    struct report report = {.kind = REPORT_READY, .keys_readable = sandbox_exposes(hidden)};
    devices_describe(&devices, report.text, sizeof report.text);
    control_send(WORKER_CONTROL_FD, &report, sizeof report, -1);

    peer_await_client(&peer);
    session_run(&session);
    watch_end_process();
}
