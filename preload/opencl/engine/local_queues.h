/* The work that the local driver has on the program's queues, which must end before its memory goes
 * to a server. */
#ifndef PRELOAD_OPENCL_ENGINE_LOCAL_QUEUES_H
#define PRELOAD_OPENCL_ENGINE_LOCAL_QUEUES_H

#include "common/list.h"
#include "preload/opencl/api/opencl.h"

#include <stdint.h>

struct context;
struct job;
struct queue;

#define ALL_QUEUES UINT64_MAX

/* The end of the work on a queue that is gone. */
struct leftover {
    cl_event marker;
    uint64_t bit;
};

/* Under the context's lock. */
struct local_queues {
    struct list all;
    unsigned made;
    struct leftover *leftovers;
    size_t leftover_count;
    size_t leftover_capacity;
};

void local_queues_free(struct local_queues *queues);

/* For a queue's destructor. It does not wait for the queue's work. */
void local_queues_remove(struct queue *queue);

void local_queues_flush(struct context *context);

/* The bits of the queues on which the job may have to follow something. */
uint64_t local_queues_before(const struct job *job);

/* Waits for all that the driver has on the queues with these bits. Needs the turn. */
void local_queues_finish(struct context *context, uint64_t bits);

/* clFinish, for a queue that we may have flushed. */
cl_int local_queue_finish(struct queue *queue);

#endif
