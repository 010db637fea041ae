#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/place/local.h"

/* Programs key their caches of binaries by the driver's version. With this they pass over the
 * binaries that they cached without us, whose sources we cannot know. */
#define VERSION_SUFFIX "+eoffload"

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                              size_t *size)
{
    size_t length = 0;
    if (name != CL_DRIVER_VERSION || !engine.pool ||
        local_driver.clGetDeviceInfo(device, name, 0, NULL, &length) != CL_SUCCESS)
        return local_driver.clGetDeviceInfo(device, name, room, value, size);
    AUTO_FREE char *version = calloc(1, length + sizeof VERSION_SUFFIX);
    if (!version)
        return CL_OUT_OF_HOST_MEMORY;
    local_driver.clGetDeviceInfo(device, name, length, version, NULL);
    memcpy(strchr(version, '\0'), VERSION_SUFFIX, sizeof VERSION_SUFFIX);
    return info_answer(version, strlen(version) + 1, room, value, size);
}

void platform_intercept(cl_icd_dispatch *table)
{
    table->clGetDeviceInfo = get_device_info;
}
