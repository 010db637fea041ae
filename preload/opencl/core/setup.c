#include "preload/opencl/core/setup.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/settings.h"
#include "preload/opencl/core/report.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/link/pool.h"

#define MOST_PLATFORMS 16

enum devices {
    DEVICES_UNSET = -1,
    DEVICES_LOCAL,
    DEVICES_SERVER
};

static struct {
    struct settings *settings;
    struct pool *pool;
    struct pool *volatile unused; /* cannot be freed; kept so that it is not taken for a leak */
    bool server_devices;
    bool started;
    cl_icd_dispatch table;
} setup;

/* PoCL always has the CPU. Asking would start its threads, which a child that is forked later
 * lacks. */
static bool is_pocl(const cl_icd_dispatch *local, cl_platform_id platform)
{
    char name[64] = "";
    local->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    return strcmp(name, "Portable Computing Language") == 0;
}

static bool has_devices(const cl_icd_dispatch *local)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0, devices = 0;
    if (!local || local->clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < MIN(count, MOST_PLATFORMS); i++) {
        if (is_pocl(local, platforms[i]))
            return true;
        if (local->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &devices) ==
                CL_SUCCESS &&
            devices)
            return true;
    }
    return false;
}

/* The child has the parent's sockets but none of its threads, so it starts afresh. */
static void after_fork_in_child(void)
{
    if (setup.pool) {
        pool_abandon(setup.pool);
        setup.unused = setup.pool;
        if (pool_create(setup.settings, &setup.pool, NULL) < 0)
            setup.pool = NULL;
    }
    engine_after_fork(setup.pool);
    report_after_fork();
    if (setup.server_devices)
        icd_after_fork();
}

/* A destructor, so that it comes after the program's own exit handlers. */
__attribute__((destructor)) static void finish(void)
{
    if (!setup.started)
        return;
    scheduling_save();
    report_close();
}

static bool has_servers(void)
{
    return settings_get(setup.settings, SETTING_SERVERS) != NULL;
}

/* Sets `*devices` even after a fault in another setting. */
static int configure(const char *program, int *devices, struct error *error)
{
    int result = settings_load(program, &setup.settings, error);
    if (!setup.settings)
        return result;
    int chosen = settings_get_choice(setup.settings, SETTING_DEVICES,
                                     (const char *const[]){"local", "server", NULL}, devices,
                                     result < 0 ? NULL : error);
    if (result < 0 || chosen < 0)
        return result < 0 ? result : chosen;
    if (!has_servers())
        return *devices != DEVICES_SERVER
                   ? 0
                   : error_set(error, -EINVAL,
                               "EOFFLOAD_DEVICES is \"server\", but EOFFLOAD_SERVERS names none");
    result = engine_configure(setup.settings, program, error);
    return result < 0 ? result : pool_create(setup.settings, &setup.pool, error);
}

int setup_check(const char *program, struct error *error)
{
    int result = configure(program, &(int){DEVICES_UNSET}, error);
    return result < 0 || has_servers() ? result : engine_configure(setup.settings, program, error);
}

const cl_icd_dispatch *setup_start(const cl_icd_dispatch *local)
{
    struct error error;
    int devices = DEVICES_UNSET;
    int result = configure(program_invocation_short_name, &devices, &error);
    if (!setup.settings)
        return NULL;
    settings_warn_of_variables();
    if (result < 0) {
        log_warn("%s; nothing is offloaded", error.message);
        setup.pool = NULL;
    }

    bool reports = report_open(setup.settings);
    setup.server_devices =
        !local || (setup.pool && (devices == DEVICES_SERVER ||
                                  (devices != DEVICES_LOCAL && !has_devices(local))));
    if (setup.server_devices && devices == DEVICES_LOCAL)
        setup.unused = TAKE(setup.pool);
    if (!setup.server_devices && !setup.pool && !reports)
        return NULL;
    engine_start(setup.pool, result < 0 ? REASON_BAD_SETTING : REASON_NOT_CONFIGURED);
    if (setup.server_devices) {
        icd_install(&setup.table);
        report_note_server_devices();
    } else {
        layer_install(local, &setup.table);
    }

    setup.started = true;
    pthread_atfork(engine_before_fork, engine_after_fork_in_parent, after_fork_in_child);
    atexit(engine_at_exit);
    return &setup.table;
}
