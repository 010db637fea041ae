/* What a server has said of its devices and kernels. Nothing here needs a lock. */
#ifndef PRELOAD_OPENCL_LINK_DESCRIPTION_H
#define PRELOAD_OPENCL_LINK_DESCRIPTION_H

#include "common/macros.h"
#include "preload/opencl/api/validate.h"
#include "preload/opencl/link/info.h"

#include <stdint.h>

#define MOST_DEVICES 32

/* Devices of one server: a bit for each, by its index in the welcome. */
typedef uint32_t device_set;

static inline size_t device_set_count(device_set set)
{
    return (size_t)__builtin_popcount(set);
}

/* Where a member comes in the lists that have an item for each. */
static inline size_t device_set_position(device_set set, unsigned index)
{
    return device_set_count(set & ((1u << index) - 1));
}

/* Equal for two servers that have the same devices and drivers, whichever hosts they are. */
uint64_t description_hash(const Wire__Welcome *welcome);

/* Returns NULL if the build gave no executable, or none with that kernel. */
const Wire__Kernel *description_find_kernel(const Wire__Built *built, const char *name);
bool description_is_executable(const Wire__Built *built); /* accepts NULL */

/* Returns NULL if the device lists none for that type and access. */
const Wire__ImageFormats *description_formats(const Wire__Device *device, cl_mem_object_type type,
                                              cl_mem_flags flags);
bool description_has_format(const Wire__Device *device, cl_mem_object_type type, cl_mem_flags flags,
                            cl_image_format format);
bool description_fits_image(const Wire__Device *device, const struct shape *image);

/* Of sub-buffers, in bytes. */
static inline size_t description_alignment(const Wire__Device *device)
{
    return MAX((size_t)info_of_device(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
}

struct launch_limits description_limits(const Wire__Device *device,
                                        const Wire__KernelOnDevice *kernel);

enum parameter_use {
    PARAMETER_VALUE,
    PARAMETER_LOCAL,
    PARAMETER_SAMPLER,
    PARAMETER_READ_MEMORY,  /* __constant, or a read_only image */
    PARAMETER_CONST_MEMORY, /* which a cast can write all the same */
    PARAMETER_MEMORY,
    PARAMETER_OTHER /* a pipe, a queue, or not known */
};

enum parameter_use description_parameter_use(const Wire__Parameter *parameter);

#endif
