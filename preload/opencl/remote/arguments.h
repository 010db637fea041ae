/* A kernel's arguments, as an array with one item for each parameter. */
#ifndef PRELOAD_OPENCL_REMOTE_ARGUMENTS_H
#define PRELOAD_OPENCL_REMOTE_ARGUMENTS_H

#include "preload/opencl/remote/kernel.h"

struct argument {
    bool set;
    bool sent;             /* the server's kernel has it */
    struct object *object; /* pinned: setting an argument does not keep it alive */
    size_t size;           /* of the value, or of local memory */
    uint8_t *value;
    size_t capacity;
};

/* Returns the kernel's present arguments, none of them sent, or NULL. */
struct argument *arguments_copy(cl_kernel kernel);

/* Accepts NULL. */
void arguments_free(cl_kernel kernel, struct argument *arguments);

/* Calls `function`, such as object_hold, on each of their objects. */
void arguments_visit(cl_kernel kernel, const struct argument *arguments, void (*function)(void *));

/* Whether the present arguments allow a launch on the device. */
cl_int arguments_check(cl_kernel kernel, cl_device_id device);

/* `own` bytes, and those that the present arguments ask for. */
uint64_t arguments_local_memory(cl_kernel kernel, uint64_t own);

/* Gives `launch` those of `arguments`, the kernel's own or a copy, that the server lacks. */
void arguments_encode(cl_kernel kernel, struct argument *arguments, Wire__Launch *launch);

/* The server's kernel may hold anything. */
void arguments_resend(cl_kernel kernel);

#endif
