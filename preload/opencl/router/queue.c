#include "preload/opencl/router/queue.h"

#include "preload/opencl/api/callback.h"
#include "preload/opencl/router/batch.h"
#include "preload/opencl/router/failure.h"
#include "preload/opencl/router/learner.h"

#define MOST_PROPERTIES 32

struct queue *queue_find(cl_command_queue handle)
{
    struct queue *queue = record_find(&queue_class, handle);
    cl_context owner;
    if (queue || router.local.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof owner, &owner,
                                                    NULL) != CL_SUCCESS)
        return queue;
    AUTO_RELEASE struct context *context = context_find(owner);
    if (context) {
        context_stay_local(context, REASON_UNUSUAL);
        batch_bring_home(context);
    }
    return NULL;
}

static struct queue *take_unfinished(struct context *context)
{
    struct queue *found = NULL;
    pthread_mutex_lock(&context->lock);
    while (context->passing > 0)
        pthread_cond_wait(&context->changed, &context->lock);
    list_for_each (struct queue, queue, &context->queues, link) {
        if (queue->unfinished && record_try_retain(queue)) {
            queue->unfinished = false;
            found = queue;
            break;
        }
    }
    pthread_mutex_unlock(&context->lock);
    return found;
}

void queue_flush_all(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    list_for_each (struct queue, queue, &context->queues, link) {
        if (queue->unfinished) {
            queue->flushed_by_us = true;
            router.local.clFlush(queue->record.handle);
        }
    }
    pthread_mutex_unlock(&context->lock);
}

/* In rusticl 22, clFinish waits only for commands that have not been flushed, so it gets one. */
static cl_int finish_flushed(struct queue *queue)
{
    cl_event marker;
    queue->flushed_by_us = false;
    if (router.local.clEnqueueMarker(queue->record.handle, &marker) == CL_SUCCESS)
        router.local.clReleaseEvent(marker);
    return router.local.clFinish(queue->record.handle);
}

void queue_finish_all(struct context *context)
{
    for (struct queue *queue; (queue = take_unfinished(context)); record_release(queue)) {
        /* Its commands may wait for another queue's, which a driver need not start unasked. */
        queue_flush_all(context);
        finish_flushed(queue);
    }
}

cl_int queue_after_wait(struct queue *queue, cl_int status)
{
    measure_end_direct(queue->context);
    callback_catch_up();
    cl_int late = queue->late_error ? atomic_exchange(&queue->late_error, CL_SUCCESS) : CL_SUCCESS;
    if (late)
        failure_tell(queue->context);
    return status != CL_SUCCESS ? status : late;
}

static cl_int retain_handle(void *handle)
{
    return router.local.clRetainCommandQueue(handle);
}

static cl_int release_handle(void *handle)
{
    return router.local.clReleaseCommandQueue(handle);
}

/* Once the record is gone nobody can wait for this queue's work, so wait now, unless that depends
 * on the program. */
static void abandoned(struct record *record)
{
    struct queue *queue = (struct queue *)record;
    struct context *context = queue->context;
    batch_finish(context);
    pthread_mutex_lock(&context->lock);
    enum reason obstacle = context_obstacle(context);
    pthread_mutex_unlock(&context->lock);
    if (!queue->unfinished)
        return;
    if (obstacle) {
        context_stay_local(context, obstacle);
        router.local.clFlush(record->handle);
    } else {
        finish_flushed(queue);
    }
    measure_end_direct(context);
}

static void destroy(struct record *record)
{
    struct queue *queue = (struct queue *)record;
    pthread_mutex_lock(&queue->context->lock);
    list_remove(&queue->link);
    pthread_mutex_unlock(&queue->context->lock);
    release_handle(record->handle);
    record_release(queue->context);
    free(queue->properties);
    free(queue);
}

const struct record_class queue_class = {
    .invalid = CL_INVALID_COMMAND_QUEUE,
    .retain = retain_handle,
    .release = release_handle,
    .abandoned = abandoned,
    .destroy = destroy,
};

/* `draft` says how the queue was made; its properties are copied. */
static cl_command_queue adopt(cl_command_queue handle, cl_context owner, struct queue draft,
                              cl_int *error)
{
    AUTO_RELEASE struct context *context = handle ? context_find(owner) : NULL;
    if (!context)
        return handle;
    AUTO_FREE struct queue *queue = malloc(sizeof *queue);
    AUTO_FREE cl_queue_properties *properties = malloc(draft.properties_size + 1);
    if (!queue || !properties)
        return record_fail(&queue_class, handle, error);
    if (draft.properties_size)
        memcpy(properties, draft.properties, draft.properties_size);

    cl_uint bits = 0;
    router.local.clGetDeviceInfo(draft.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits,
                                 NULL);
    *queue = draft;
    queue->alignment = MAX(bits / 8, 1);
    queue->is_unlike = draft.device != context->device &&
                       !traits_match(traits_read(&router.local, draft.device), context->traits);
    queue->properties = TAKE(properties);
    queue->context = record_retain(context);
    record_register(&queue->record, &queue_class, handle);
    pthread_mutex_lock(&context->lock);
    list_append(&context->queues, &TAKE(queue)->link);
    pthread_mutex_unlock(&context->lock);
    return handle;
}

static struct queue draft_for(cl_device_id device, cl_command_queue_properties flags)
{
    bool profiling = flags & CL_QUEUE_PROFILING_ENABLE;
    bool wanted = !router.stay_local && learner_learns() && !(flags & CL_QUEUE_ON_DEVICE);
    return (struct queue){.device = device, .profiling = profiling, .timed = profiling || wanted};
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties flags, cl_int *error)
{
    struct queue draft = draft_for(device, flags);
    if (draft.timed)
        flags |= CL_QUEUE_PROFILING_ENABLE;
    return adopt(router.local.clCreateCommandQueue(context, device, flags, error), context, draft,
                 error);
}

cl_command_queue queue_create_with(__typeof__(clCreateCommandQueueWithProperties) *create_local,
                                   cl_context context, cl_device_id device,
                                   const cl_queue_properties *properties, cl_int *error)
{
    cl_queue_properties given[MOST_PROPERTIES + 1] = {0}, changed[MOST_PROPERTIES + 3] = {0};
    size_t count = 0, flags_at = SIZE_MAX;
    for (; properties && properties[count] && count < MOST_PROPERTIES; count += 2) {
        memcpy(given + count, properties + count, 2 * sizeof *given);
        if (properties[count] == CL_QUEUE_PROPERTIES)
            flags_at = count;
    }
    memcpy(changed, given, sizeof given);
    flags_at = MIN(flags_at, count);
    struct queue draft = draft_for(device, changed[flags_at + 1]);
    if (properties && properties[count])
        draft.timed = draft.profiling;
    if (draft.timed && !draft.profiling) {
        draft.properties = given;
        draft.properties_size = properties ? (count + 1) * sizeof *given : 0;
        changed[flags_at] = CL_QUEUE_PROPERTIES;
        changed[flags_at + 1] |= CL_QUEUE_PROFILING_ENABLE;
        properties = changed;
    }
    return adopt(create_local(context, device, properties, error), context, draft, error);
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                               const cl_queue_properties *properties, cl_int *error)
{
    return queue_create_with(router.local.clCreateCommandQueueWithProperties, context, device,
                             properties, error);
}

static cl_int retain(cl_command_queue handle)
{
    return record_program_retain(&queue_class, handle);
}

static cl_int release(cl_command_queue handle)
{
    return record_program_release(&queue_class, handle);
}

static cl_int get_info(cl_command_queue handle, cl_command_queue_info name, size_t room,
                       void *value, size_t *size)
{
    AUTO_RELEASE struct queue *queue = record_find(&queue_class, handle);
    bool hiding = queue && queue->timed && !queue->profiling;
    if (hiding && name == CL_QUEUE_PROPERTIES_ARRAY) {
        cl_int status = router.local.clGetCommandQueueInfo(handle, name, 0, NULL, &(size_t){0});
        return status ? status
                      : info_answer(queue->properties, queue->properties_size, room, value, size);
    }
    cl_int status = router.local.clGetCommandQueueInfo(handle, name, room, value, size);
    if (status == CL_SUCCESS && name == CL_QUEUE_REFERENCE_COUNT)
        record_correct_count(&queue_class, handle, value);
    if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && hiding && value)
        *(cl_command_queue_properties *)value &=
            ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static cl_int flush(cl_command_queue handle)
{
    AUTO_RELEASE struct queue *queue = queue_find(handle);
    if (queue)
        batch_flush(queue->context, false);
    return router.local.clFlush(handle);
}

static cl_int finish(cl_command_queue handle)
{
    AUTO_RELEASE struct queue *queue = queue_find(handle);
    if (!queue)
        return router.local.clFinish(handle);
    batch_finish(queue->context);
    return queue_after_wait(queue, queue->flushed_by_us ? finish_flushed(queue)
                                                        : router.local.clFinish(handle));
}

void queue_intercept(cl_icd_dispatch *table)
{
    table->clCreateCommandQueue = create;
    table->clCreateCommandQueueWithProperties = create_with_properties;
    table->clRetainCommandQueue = retain;
    table->clReleaseCommandQueue = release;
    table->clGetCommandQueueInfo = get_info;
    table->clFlush = flush;
    table->clFinish = finish;
}
