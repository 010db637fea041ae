/* Command queues. They exist only here: on the server, a device's queues in a context are one. */
#ifndef PRELOAD_OPENCL_ICD_QUEUE_H
#define PRELOAD_OPENCL_ICD_QUEUE_H

#include "preload/opencl/engine/engine.h"
#include "preload/opencl/icd/handle.h"
#include "preload/opencl/state/job.h"

struct _cl_command_queue {
    struct handle handle;
    cl_device_id device;
    cl_command_queue_properties flags;
    cl_queue_properties properties[3];
    size_t property_count;

    /* Its jobs that wait for user events. */
    size_t waiting;
    size_t waiting_barriers;

    /* The same counts, of those that the present pass of waiting_release() has left. */
    size_t passed;
    size_t passed_barriers;

    struct queue engine;
};

static inline cl_command_queue icd_queue_of(const struct job *job)
{
    return CONTAINER_OF(job->queue, struct _cl_command_queue, engine);
}

#endif
