/* A layer that makes the driver beneath it look like one for OpenCL 1.1: it gives no argument info,
 * and calling a later entry point kills the program, as a NULL entry would. */
#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

#include <CL/cl_layer.h>

EXPORT cl_int clGetLayerInfo(UNUSED cl_layer_info name, size_t room, void *value, size_t *size)
{
    return info_answer(&(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_uint), room,
                       value, size);
}

EXPORT cl_int clInitLayer(UNUSED cl_uint entry_count, UNUSED const cl_icd_dispatch *target,
                          cl_uint *layer_entry_count, const cl_icd_dispatch **layer)
{
    static void *entries[sizeof(cl_icd_dispatch) / sizeof(void *)];
    for (size_t i = offsetof(cl_icd_dispatch, clCreateSubDevices) / sizeof(void *);
         i < ARRAY_SIZE(entries); i++)
        entries[i] = abort;
    *layer = (const cl_icd_dispatch *)entries;
    *layer_entry_count = ARRAY_SIZE(entries);
    return CL_SUCCESS;
}
