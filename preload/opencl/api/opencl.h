/* The OpenCL headers, with the deprecated calls that programs still make. */
#ifndef PRELOAD_OPENCL_API_OPENCL_H
#define PRELOAD_OPENCL_API_OPENCL_H

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include <CL/cl_icd.h>

#include <string.h>

/* Answers a clGet*Info query with `size` bytes of `answer`. */
static inline cl_int info_answer(const void *answer, size_t size, size_t room, void *value,
                                 size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value && size)
        memcpy(value, answer, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

#endif
