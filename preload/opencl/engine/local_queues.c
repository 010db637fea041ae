#include "preload/opencl/engine/local_queues.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/macros.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/job.h"

void local_queues_free(struct local_queues *queues)
{
    while (queues->leftover_count)
        local_driver.clReleaseEvent(queues->leftovers[--queues->leftover_count].marker);
    free(queues->leftovers);
}

static void forget_ended(struct local_queues *queues)
{
    for (size_t i = queues->leftover_count; i-- > 0;) {
        cl_int status = CL_COMPLETE;
        local_driver.clGetEventInfo(queues->leftovers[i].marker, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                    sizeof status, &status, NULL);
        if (status > CL_COMPLETE)
            continue;
        local_driver.clReleaseEvent(queues->leftovers[i].marker);
        queues->leftovers[i] = queues->leftovers[--queues->leftover_count];
    }
}

void local_queues_remove(struct queue *queue)
{
    struct context *context = queue->context;
    struct local_queues *queues = &context->queues;
    cl_event marker = NULL;
    bool matters = queue->unfinished && !engine.stay_local && !context->stay_local;
    if (matters && local_driver.clEnqueueMarker(queue->object.handle, &marker) == CL_SUCCESS)
        local_driver.clFlush(queue->object.handle);

    pthread_mutex_lock(&context->lock);
    forget_ended(queues);
    if (marker && ARRAY_RESERVE(queues->leftovers, queues->leftover_capacity,
                                queues->leftover_count + 1) == 0)
        queues->leftovers[queues->leftover_count++] = (struct leftover){TAKE(marker), queue->bit};
    else if (matters)
        context_stay_local(context, REASON_NO_MEMORY);
    list_remove(&queue->link);
    pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
    if (marker)
        local_driver.clReleaseEvent(marker);
}

void local_queues_flush(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    list_for_each (struct queue, queue, &context->queues.all, link) {
        if (queue->unfinished) {
            queue->flushed_by_us = true;
            local_driver.clFlush(queue->object.handle);
        }
    }
    pthread_mutex_unlock(&context->lock);
}

uint64_t local_queues_before(const struct job *job)
{
    uint64_t bits = job->waits.count ? ALL_QUEUES : job->queue->bit;
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *root = job->uses[i].memory->root;
        /* Another object may lie in the same host memory. */
        bits |= memory_is_lent(root) ? ALL_QUEUES : root->local_queues;
    }
    return bits;
}

/* In rusticl 22, clFinish waits only for commands that have not been flushed, so it gets one. */
cl_int local_queue_finish(struct queue *queue)
{
    cl_event marker;
    if (atomic_exchange(&queue->flushed_by_us, false) &&
        local_driver.clEnqueueMarker(queue->object.handle, &marker) == CL_SUCCESS)
        local_driver.clReleaseEvent(marker);
    return local_driver.clFinish(queue->object.handle);
}

/* Returns a new reference, or NULL. Needs the lock. */
static struct queue *take_unfinished(struct context *context, uint64_t bits)
{
    for (;;) {
        bool is_changing = false;
        list_for_each (struct queue, queue, &context->queues.all, link) {
            if (!(queue->bit & bits))
                continue;
            if (!queue->passing && queue->unfinished && object_try_retain(queue)) {
                queue->unfinished = false;
                return queue;
            }
            is_changing |= queue->passing || queue->unfinished;
        }
        if (!is_changing)
            return NULL;
        pthread_cond_wait(&context->changed, &context->lock);
    }
}

static cl_event take_leftover(struct local_queues *queues, uint64_t bits)
{
    for (size_t i = 0; i < queues->leftover_count; i++) {
        cl_event marker = queues->leftovers[i].marker;
        if (queues->leftovers[i].bit & bits) {
            queues->leftovers[i] = queues->leftovers[--queues->leftover_count];
            return marker;
        }
    }
    return NULL;
}

void local_queues_finish(struct context *context, uint64_t bits)
{
    for (;;) {
        pthread_mutex_lock(&context->lock);
        AUTO_RELEASE struct queue *queue = take_unfinished(context, bits);
        cl_event marker = queue ? NULL : take_leftover(&context->queues, bits);
        pthread_mutex_unlock(&context->lock);
        if (!queue && !marker)
            return;

        /* Its commands may wait for another queue's, which a driver need not start unasked. */
        local_queues_flush(context);
        if (queue) {
            queue->flushed_by_us = true;
            local_queue_finish(queue);
        } else {
            local_driver.clWaitForEvents(1, &marker);
            local_driver.clReleaseEvent(marker);
        }
    }
}
