/* A kernel, and its arguments. */
#ifndef PRELOAD_OPENCL_STATE_KERNEL_H
#define PRELOAD_OPENCL_STATE_KERNEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "preload/opencl/api/validate.h"
#include "preload/opencl/state/object.h"
#include "preload/opencl/state/reason.h"
#include "preload/opencl/state/remote.h"

struct build;
struct context;
struct history;
struct program;

struct argument {
    uint64_t serial; /* changes with the value; 0 if none has */
    size_t size;
    void *value; /* NULL where the program gave none, as for local memory */
    bool is_svm; /* `value` holds the pointer */
    /* In a job: the memory object or sampler whose handle the value spells. Drivers may give no
     * argument info, so only the server's build says whether that is more than chance. */
    struct object *object;
};

struct slot {
    struct argument argument;
    size_t capacity;
    uint64_t in_driver; /* the serial of what the local driver's kernel holds */
    bool was_handle;    /* when it was set, its value spelled a live handle */
};

/* What a kernel can do on a local device. */
struct kernel_fit {
    cl_device_id device;
    struct launch_limits limits;
    cl_ulong local_memory; /* left for arguments */
};

struct kernel {
    struct object object;
    struct context *context;
    struct build *build; /* may be NULL */
    struct history *history;
    unsigned habits; /* a set of enum habit */
    bool may_print;
    cl_uint argument_count;

    /* With local devices. */
    struct program *program;
    cl_ulong own_local_memory;
    atomic_bool uses_svm; /* through clSetKernelExecInfo */

    /* For the turn's holder. */
    struct remote remote;
    uint64_t refused_by; /* a server's id */
    enum reason refusal;

    /* Also covers the arguments in the local driver's kernel. */
    pthread_mutex_t lock;
    struct kernel_fit fit; /* for the device last used */
    uint64_t serial;
    struct slot slots[];
};

/* Keeps a copy of `value`, which may be NULL. Returns 0 or -ENOMEM. Needs the lock. */
int kernel_set_argument(struct kernel *kernel, cl_uint index, size_t size, const void *value,
                        bool is_svm);

#endif
