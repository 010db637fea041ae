/* The specification's rules for commands. Each check returns CL_SUCCESS or the specified error. */
#ifndef PRELOAD_OPENCL_API_VALIDATE_H
#define PRELOAD_OPENCL_API_VALIDATE_H

#include "preload/opencl/api/command.h"

/* What one kernel can do on one device. */
struct launch_limits {
    size_t work_item_sizes[3];
    size_t work_group_size;
    size_t required_size[3]; /* zeros without reqd_work_group_size */
    cl_uint address_bits;
    bool non_uniform_groups;
};

/*
 * `from` and `to` are the shapes of the command's objects, NULL where it has none or the handle is
 * not one. Sub-buffers must be aligned to `alignment` bytes. Contexts and wait lists are the
 * caller's to check. No sum or product overflows in a transfer that passes.
 */
cl_int validate_transfer(const struct command *command, const struct shape *from,
                         const struct shape *to, size_t alignment);

/* Checks dimensions, sizes and offsets, but not arguments. A global size of 0 passes. */
cl_int validate_launch(const struct command *command, const struct launch_limits *limits);

/* Checks all but the objects themselves. */
cl_int validate_migration(const struct migration *migration);

#endif
