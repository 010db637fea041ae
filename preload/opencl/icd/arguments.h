/* A kernel's arguments. Setting one does not keep its object alive. */
#ifndef PRELOAD_OPENCL_ICD_ARGUMENTS_H
#define PRELOAD_OPENCL_ICD_ARGUMENTS_H

#include "preload/opencl/api/opencl.h"

#include <stdint.h>

struct command;
struct job;

/* Makes the job of a launch that has passed kernel_check_launch(), or returns why the arguments do
 * not allow it. */
cl_int arguments_create_launch(cl_command_queue queue, const struct command *command,
                               struct job **job);

/* `own` bytes, and those that the present arguments ask for. Needs the kernel's lock. */
uint64_t arguments_local_memory(cl_kernel kernel, uint64_t own);

#endif
