#include "preload/opencl/remote/driver.h"

#include "preload/opencl/remote/platform.h"

#include <pthread.h>

static cl_icd_dispatch driver;

static void fill_table(void)
{
    platform_install(&driver);
    device_install(&driver);
    context_install(&driver);
    queue_install(&driver);
    memory_install(&driver);
    image_install(&driver);
    map_install(&driver);
    sampler_install(&driver);
    program_install(&driver);
    build_install(&driver);
    kernel_install(&driver);
    arguments_install(&driver);
    event_install(&driver);
    enqueue_install(&driver);
    unsupported_install(&driver);
}

const cl_icd_dispatch *remote_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &driver;
}

void remote_serve_devices(struct remote_pool *pool, cl_icd_dispatch *table)
{
    remote_driver();
    command_capture(&driver, remote_enqueue);
    platform_serve(pool);
    *table = driver;
}
