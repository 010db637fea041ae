/* The local driver, as one context's executor and store. */
#ifndef PRELOAD_OPENCL_PLACE_LOCAL_H
#define PRELOAD_OPENCL_PLACE_LOCAL_H

#include <stdatomic.h>

#include "preload/opencl/api/command.h"
#include "preload/opencl/place/executor.h"
#include "preload/opencl/place/predefined.h"
#include "preload/opencl/place/store.h"
#include "preload/opencl/place/traits.h"

struct argument;
struct job;
struct kernel;
struct kernel_fit;
struct memory;

struct timer;

/* The next layer, or the loader. */
extern cl_icd_dispatch local_driver;

struct private_queue {
    cl_device_id device;
    cl_command_queue handle;
};

struct local {
    struct executor executor;
    struct store store;

    cl_context context;
    cl_device_id device; /* the first */
    size_t device_count;
    uint64_t device_hash; /* of its name: what is learned of one device is no guide to another */
    struct traits traits; /* of the first device */
    void *suggest_group;  /* its clGetKernelSuggestedLocalWorkSizeKHR, or NULL */
    struct predefines predefines;
    atomic_uint hidden_references; /* the driver's, from objects of our own */

    /* For the turn's holder. */
    struct private_queue *private_queues;
    size_t private_queue_count;
    size_t private_queue_capacity;
    cl_command_queue replay_queue; /* on which the executor has unfinished work, or NULL */
    cl_int replay_failure;         /* on the device, so there is no telling of which job */
    struct {
        int64_t offset_ns; /* the local device's clock, less ours */
        uint64_t checked_ns;
        cl_ulong last_end;
    } clock;
};

/* Returns 0 or -ENOMEM. */
int local_open(struct local *local, cl_context context);
void local_close(struct local *local);

struct traits local_read_traits(cl_device_id device);

/* Some drivers count an object that we make as a reference to its context. Call the first before
 * making it, and the second after. */
cl_uint local_count_references(const struct local *local);
void local_hide_reference(struct local *local, cl_uint count_before);

/* A profiling, in-order queue that the program does not know of, or NULL. Needs the turn. */
cl_command_queue local_private_queue(struct local *local, cl_device_id device);

/* Gives the command to the driver, with the job's own arguments. */
cl_int local_enqueue(const struct job *job, cl_command_queue queue, struct wait_list waits,
                     cl_event *event);

/* Returns the status of the timer's event. If that has ended, the timer gets its times instead. */
cl_int local_read_timer(struct timer *timer);

/* Returns NULL if the kernel is not built for the device. Needs the kernel's lock. */
const struct kernel_fit *local_kernel_fit(struct kernel *kernel, cl_device_id device);

/* These give the driver's kernel an argument, or all, where it holds others. They need the kernel's
 * lock. */
cl_int local_load_argument(struct kernel *kernel, cl_uint index, const struct argument *argument);
cl_int local_load_arguments(struct kernel *kernel, const struct argument *arguments);

/* From local_store.c. */
struct store local_store(void);

/* Makes an object like `memory`, that the host may read and write, over `parent` if that is a view.
 * Returns NULL on failure. */
cl_mem local_create_like(struct local *local, const struct memory *memory, cl_mem parent);

#endif
