/* The kinds of object that the local driver's handles stand for. */
#ifndef PRELOAD_OPENCL_LAYER_OBJECTS_H
#define PRELOAD_OPENCL_LAYER_OBJECTS_H

#include "preload/opencl/state/object.h"

struct context;
struct memory;
struct queue;

extern const struct object_class context_class;
extern const struct object_class queue_class;
extern const struct object_class memory_class;
extern const struct object_class sampler_class;
extern const struct object_class kernel_class;

/* These return a new reference, or NULL. */
static inline struct context *context_find(cl_context handle)
{
    return object_find(&context_class, handle);
}

static inline struct memory *memory_find(cl_mem handle)
{
    return handle ? object_find(&memory_class, handle) : NULL;
}

/* A queue that was made behind our back keeps its context local from then on. */
struct queue *queue_find(cl_command_queue handle);

/* An event of the local driver that stands for any command of ours that has ended well; or NULL. */
cl_event context_completed_event(struct context *context);

/* Makes a queue with `create_local`, which has the form of clCreateCommandQueueWithProperties. */
cl_command_queue queue_create_with(__typeof__(clCreateCommandQueueWithProperties) *create_local,
                                   cl_context context, cl_device_id device,
                                   const cl_queue_properties *properties, cl_int *error);

/* Ends a blocking call. Returns `status`, or else the error of earlier work that failed late. */
cl_int queue_after_wait(struct queue *queue, cl_int status);

/* Gives every kernel of the local driver the arguments that the program set last. */
void kernel_restore_all(void);

#endif
