/* A layer that makes the driver beneath it look like one for OpenCL 1.1: it gives no argument info,
 * and calling a later entry point kills the program, as a NULL entry would. */
#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

#include <CL/cl_layer.h>

EXPORT cl_int clGetLayerInfo(UNUSED cl_layer_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    return info_answer(&(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_uint),
                       param_value_size, param_value, param_value_size_ret);
}

EXPORT cl_int clInitLayer(UNUSED cl_uint num_entries, UNUSED const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static void *entries[sizeof(cl_icd_dispatch) / sizeof(void *)];
    for (size_t i = offsetof(cl_icd_dispatch, clCreateSubDevices) / sizeof(void *);
         i < ARRAY_SIZE(entries); i++)
        entries[i] = abort;
    *layer_dispatch_ret = (const cl_icd_dispatch *)entries;
    *num_entries_ret = ARRAY_SIZE(entries);
    return CL_SUCCESS;
}
