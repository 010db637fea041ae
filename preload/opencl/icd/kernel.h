/* Kernels. All that can be asked of one came with its program's build. */
#ifndef PRELOAD_OPENCL_ICD_KERNEL_H
#define PRELOAD_OPENCL_ICD_KERNEL_H

#include "preload/opencl/api/validate.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/icd/handle.h"
#include "wire/eoffload.pb-c.h"

struct kernel;

struct _cl_kernel {
    struct handle handle;
    cl_program program;              /* held, and it cannot be built again meanwhile */
    const Wire__Kernel *description; /* part of the program's build */
    struct kernel *engine;

    /* For the device of the last launch; under the lock of the engine's kernel. */
    cl_device_id device;
    struct launch_limits limits;
    uint64_t own_local_memory;
};

/* Checks a launch, whose kernel may be anything, but not its arguments. Some GPU drivers take
 * larger groups than CL_KERNEL_WORK_GROUP_SIZE, so a launch with no other fault passes as
 * tentative. */
cl_int kernel_check_launch(cl_command_queue queue, const struct command *command,
                           bool *is_tentative);

/* The server has accepted such a launch, so groups of that size pass from now on. */
void kernel_took_group(const struct launch *launch);

#endif
