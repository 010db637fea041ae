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

#endif
