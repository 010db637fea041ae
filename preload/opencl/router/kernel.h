/* The program's kernels, and their arguments. */
#ifndef PRELOAD_OPENCL_ROUTER_KERNEL_H
#define PRELOAD_OPENCL_ROUTER_KERNEL_H

#include "preload/opencl/api/validate.h"
#include "preload/opencl/router/program.h"

struct argument {
    uint64_t serial; /* which call set it; 0 if none has */
    size_t size;
    void *value; /* NULL where the program gave none, as for local memory */
    bool is_svm; /* `value` holds the pointer */
    /* In a job: the memory object or sampler whose handle the value spells. Drivers may give no
     * argument info, so only the server's build says whether that is more than chance. */
    struct record *record;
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
    struct record record;
    struct program *program;
    struct build *build; /* may be NULL */
    struct tally *tally;
    unsigned habits; /* a set of enum habit */
    cl_uint argument_count;
    cl_ulong own_local_memory;
    atomic_bool uses_svm; /* through clSetKernelExecInfo */

    /* For the turn's holder. */
    struct twin twin;
    uint64_t refused_by; /* a mirror's id */
    enum reason refusal;

    /* Also covers the arguments in the local driver's kernel. */
    pthread_mutex_t lock;
    struct kernel_fit fit; /* for the device last used */
    uint64_t serial;
    struct slot slots[];
};

extern const struct record_class kernel_class;

void kernel_intercept(cl_icd_dispatch *table);

/* Returns NULL if the kernel is not built for the device. Needs the kernel's lock. */
const struct kernel_fit *kernel_fit(struct kernel *kernel, cl_device_id device);

/* Gives the local driver's kernel these arguments, where it holds others. Needs the kernel's lock.
 */
cl_int kernel_load_arguments(struct kernel *kernel, const struct argument *arguments);

/* A late launch leaves its own arguments in the driver's kernel. This puts the program's back in
 * every kernel, for calls that reach the driver without us. */
void kernel_restore_all(void);

#endif
