/* A layer that builds every program with -DEOFFLOAD_WHERE=1, which only PoCL does by a variable. */
#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

#include <CL/cl_layer.h>

static cl_icd_dispatch below;

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    AUTO_FREE char *marked = NULL;
    if (asprintf(&marked, "%s -DEOFFLOAD_WHERE=1", options ? options : "") < 0)
        return CL_OUT_OF_HOST_MEMORY;
    return below.clBuildProgram(program, count, devices, marked, notify, data);
}

EXPORT cl_int clGetLayerInfo(UNUSED cl_layer_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    return info_answer(&(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_uint),
                       param_value_size, param_value, param_value_size_ret);
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch own = {.clBuildProgram = build};
    memcpy(&below, target_dispatch, MIN(sizeof below, num_entries * sizeof(void *)));
    *layer_dispatch_ret = &own;
    *num_entries_ret = sizeof own / sizeof(void *);
    return CL_SUCCESS;
}
