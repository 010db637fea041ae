#include "rpcd/worker/worker.h"

#include "common/options.h"
#include "hwctl/hwctl.h"
#include "rpcd/sandbox/sandbox.h"
#include "rpcd/worker/session.h"
#include "rpcd/worker/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

static noreturn void fail_to_start(struct report report, const struct error *error)
{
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

static struct usable_gpus list_gpus(void)
{
    struct usable_gpus gpus = {0};
    cl_platform_id platforms[MOST_GPUS];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST_GPUS, platforms, &platform_count);
    for (cl_uint p = 0; p < MIN(platform_count, MOST_GPUS); p++) {
        cl_device_id ids[MOST_GPUS];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_GPU, MOST_GPUS, ids, &count);
        for (cl_uint i = 0; i < count && gpus.count < MOST_GPUS; i++)
            clGetDeviceInfo(ids[i], CL_DEVICE_VENDOR_ID, sizeof gpus.vendors[0],
                            &gpus.vendors[gpus.count++], NULL);
    }
    return gpus;
}

static struct sandbox_paths split_paths(char **arguments)
{
    char **allowed = arguments;
    while (*allowed && strcmp(*allowed, WORKER_SEPARATOR) != 0)
        allowed++;
    if (*allowed)
        *allowed++ = NULL;
    return (struct sandbox_paths){arguments, allowed};
}

noreturn void worker_run(char **arguments)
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
    const struct sandbox_paths paths = split_paths(arguments);
    if (pin(setup.cluster, &error) < 0 || sandbox_enter(&setup, &paths, &error) < 0 ||
        watch_start(&peer, &session, &error) < 0)
        fail_to_start((struct report){.kind = REPORT_FAILED}, &error);
    if (devices_open(&devices, setup.device, &error) < 0)
        fail_to_start((struct report){.kind = REPORT_NO_DEVICE, .gpus = list_gpus()}, &error);
    session_init(&session, &peer, &devices, &setup.limits);
    aead_prepare();

    struct report report = {
        .kind = REPORT_READY,
        .stamp = session.welcome->stamp,
        .keys_readable = sandbox_exposes(paths.hidden),
        .gpus = list_gpus(),
    };
    devices_describe(&devices, report.text, sizeof report.text);
    control_send(WORKER_CONTROL_FD, &report, sizeof report, -1);

    peer_await_client(&peer);
    session_run(&session);
    watch_part_with_client();
    session_destroy(&session);
    watch_end_process();
}
