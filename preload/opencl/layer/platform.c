/* The answers about the local device that differ from its driver's. */
#include "preload/opencl/layer/layer.h"

#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/layer/caches.h"
#include "preload/opencl/place/limits.h"
#include "preload/opencl/place/local.h"

static cl_int answer_version(cl_device_id device, size_t room, void *value, size_t *size)
{
    const char *suffix = caches_version_suffix();
    size_t length = 0;
    cl_int status = local_driver.clGetDeviceInfo(device, CL_DRIVER_VERSION, 0, NULL, &length);
    if (status != CL_SUCCESS)
        return status;
    AUTO_FREE char *version = calloc(1, length + strlen(suffix) + 1);
    if (!version)
        return CL_OUT_OF_HOST_MEMORY;
    local_driver.clGetDeviceInfo(device, CL_DRIVER_VERSION, length, version, NULL);
    memcpy(strchr(version, '\0'), suffix, strlen(suffix) + 1);
    return info_answer(version, strlen(version) + 1, room, value, size);
}

static void lower_answer(cl_device_info name, void *value, size_t size)
{
    if (name != CL_DEVICE_MAX_WORK_GROUP_SIZE && name != CL_DEVICE_MAX_WORK_ITEM_SIZES &&
        name != CL_DEVICE_LOCAL_MEM_SIZE)
        return;
    if (scheduling_policy() == SCHEDULER_POLICY_REMOTE)
        pool_wait(engine.pool);
    struct limits limits = limits_of_devices(engine.pool);
    size_t *sizes = value;
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *sizes = MIN(*sizes, limits.work_group_size);
    for (size_t i = 0; name == CL_DEVICE_MAX_WORK_ITEM_SIZES && i < MIN(size / sizeof *sizes, 3);
         i++)
        sizes[i] = MIN(sizes[i], limits.work_item_sizes[i]);
    if (name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)value = MIN(*(cl_ulong *)value, limits.local_memory);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                              size_t *size)
{
    if (name == CL_DRIVER_VERSION && engine.pool)
        return answer_version(device, room, value, size);
    size_t used = 0;
    size = size ? size : &used;
    cl_int status = local_driver.clGetDeviceInfo(device, name, room, value, size);
    if (status == CL_SUCCESS && value && engine_may_offload())
        lower_answer(name, value, *size);
    return status;
}

void platform_intercept(cl_icd_dispatch *table)
{
    table->clGetDeviceInfo = get_device_info;
}
