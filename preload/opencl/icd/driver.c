#include "preload/opencl/icd/driver.h"

#include "preload/opencl/icd/platform.h"
#include "preload/opencl/link/pool.h"

void icd_install(cl_icd_dispatch *table)
{
    platform_install(&icd_table);
    device_install(&icd_table);
    context_install(&icd_table);
    queue_install(&icd_table);
    memory_install(&icd_table);
    image_install(&icd_table);
    map_install(&icd_table);
    sampler_install(&icd_table);
    program_install(&icd_table);
    build_install(&icd_table);
    kernel_install(&icd_table);
    arguments_install(&icd_table);
    event_install(&icd_table);
    enqueue_install(&icd_table);
    unsupported_install(&icd_table);
    *table = icd_table;
    if (engine.pool)
        pool_serve_devices(engine.pool);
}

void icd_after_fork(void)
{
    handle_after_fork();
    platform_after_fork();
    if (engine.pool)
        pool_serve_devices(engine.pool);
}
