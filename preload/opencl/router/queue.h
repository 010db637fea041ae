/* The program's command queues. */
#ifndef PRELOAD_OPENCL_ROUTER_QUEUE_H
#define PRELOAD_OPENCL_ROUTER_QUEUE_H

#include "preload/opencl/router/context.h"

struct queue {
    struct record record;
    struct context *context;
    struct list link; /* in the context, under its lock */
    cl_device_id device;
    size_t alignment; /* of sub-buffers, in bytes */

    bool is_unlike; /* its device is another kind than the context's first, for which builds are
                       pinned */
    bool profiling; /* the program asked for it */
    bool timed;     /* the driver has it on, perhaps only for the scheduler */
    cl_queue_properties *properties; /* as the program gave them, where we changed them */
    size_t properties_size;

    atomic_bool unfinished;    /* the local driver may have work on it */
    atomic_bool flushed_by_us; /* since it was last finished */
    _Atomic cl_int late_error; /* of a command that we had accepted; see failure.h */
};

extern const struct record_class queue_class;

void queue_intercept(cl_icd_dispatch *table);

/* Returns a new reference. For a queue that we have no record of it returns NULL, after bringing
 * the queue's context home for good. */
struct queue *queue_find(cl_command_queue handle);

void queue_flush_all(struct context *context);

/* Waits for all that the local driver has been given in the context. Needs the turn. */
void queue_finish_all(struct context *context);

/* Called when a wait on the queue is over, with its status; returns the status for the program. */
cl_int queue_after_wait(struct queue *queue, cl_int status);

/* Records a queue that `create`, which has the form of clCreateCommandQueueWithProperties, makes.
 */
cl_command_queue queue_create_with(__typeof__(clCreateCommandQueueWithProperties) *create,
                                   cl_context context, cl_device_id device,
                                   const cl_queue_properties *properties, cl_int *error);

#endif
