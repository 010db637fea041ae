#include "preload/opencl/layer/layer.h"

#include "preload/opencl/engine/engine.h"
#include "preload/opencl/layer/caches.h"
#include "preload/opencl/place/local.h"

void layer_install(const cl_icd_dispatch *local, cl_icd_dispatch *table)
{
    local_driver = *local;
    if (engine.pool)
        caches_keep_apart();
    platform_intercept(table);
    extension_intercept(table);
    context_intercept(table);
    queue_intercept(table);
    memory_intercept(table);
    destructor_intercept(table);
    sampler_intercept(table);
    program_intercept(table);
    compile_intercept(table);
    kernel_intercept(table);
    event_intercept(table);
    enqueue_intercept(table);
    map_intercept(table);
    local_calls_intercept(table);
}
