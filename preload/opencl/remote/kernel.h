/* Kernels. All that can be asked of one came with its program's build. */
#ifndef PRELOAD_OPENCL_REMOTE_KERNEL_H
#define PRELOAD_OPENCL_REMOTE_KERNEL_H

#include "preload/opencl/api/validate.h"
#include "preload/opencl/remote/program.h"

struct _cl_kernel {
    struct object object;
    cl_program program;              /* held, and it cannot be built again meanwhile */
    const Wire__Kernel *description; /* part of the program's build */
    struct argument *arguments;
    void *counter; /* of its launches, or NULL */

    /* Room for a launch's message. */
    Wire__Argument *encoded;
    Wire__Argument **encoded_pointers;

    /* For the device of the last launch. */
    cl_device_id device;
    struct launch_limits limits;
    uint64_t own_local_memory;
};

/* Checks a launch, whose kernel may be anything, against the queue and the arguments as they are.
 */
cl_int kernel_check_launch(cl_command_queue queue, const struct command *command);

/* For a launch that got CL_INVALID_WORK_GROUP_SIZE: whether its only fault is a group beyond
 * CL_KERNEL_WORK_GROUP_SIZE. Some GPU drivers state less there than they take. */
bool kernel_may_take_group(cl_command_queue queue, const struct command *command);

/* The server has accepted such a launch, so groups of that size pass from now on. */
void kernel_took_group(const struct launch *launch);

#endif
