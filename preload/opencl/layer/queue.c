#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/queue.h"

#define MOST_PROPERTIES 32

struct queue *queue_find(cl_command_queue handle)
{
    struct queue *queue = object_find(&queue_class, handle);
    cl_context owner;
    if (queue || local_driver.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof owner, &owner,
                                                    NULL) != CL_SUCCESS)
        return queue;
    AUTO_RELEASE struct context *context = context_find(owner);
    if (context) {
        context_stay_local(context, REASON_UNUSUAL);
        batch_bring_home(context);
    }
    return NULL;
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
    return local_driver.clRetainCommandQueue(handle);
}

static cl_int release_handle(void *handle)
{
    return local_driver.clReleaseCommandQueue(handle);
}

/* A release implies a flush, and the driver does not get ours until the queue's jobs have ended. */
static void abandoned(struct object *object)
{
    struct queue *queue = (struct queue *)object;
    if (queue->pending)
        batch_flush(queue->context, true);
    local_driver.clFlush(object->handle);
    measure_end_direct(queue->context);
}

static void destroy(struct object *object)
{
    struct context *context = queue_finish((struct queue *)object);
    release_handle(object->handle);
    object_release(context);
    free(object);
}

const struct object_class queue_class = {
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
        return object_fail(&queue_class, handle, error);
    if (draft.properties_size)
        memcpy(properties, draft.properties, draft.properties_size);

    cl_uint bits = 0;
    local_driver.clGetDeviceInfo(draft.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits,
                                 NULL);
    *queue = draft;
    queue->alignment = MAX(bits / 8, 1);
    queue->is_unlike = draft.device != context->local->device &&
                       !traits_match(local_read_traits(draft.device), context->local->traits);
    queue->properties = TAKE(properties);
    object_register(&queue->object, &queue_class, handle);
    queue_init(TAKE(queue), context);
    return handle;
}

static struct queue draft_for(cl_device_id device, cl_command_queue_properties flags)
{
    bool profiling = flags & CL_QUEUE_PROFILING_ENABLE;
    bool wanted = (history_is_enabled() || (!engine.stay_local && scheduling_learns())) &&
                  !(flags & CL_QUEUE_ON_DEVICE);
    return (struct queue){.device = device, .profiling = profiling, .timed = profiling || wanted};
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties flags, cl_int *error)
{
    struct queue draft = draft_for(device, flags);
    if (draft.timed)
        flags |= CL_QUEUE_PROFILING_ENABLE;
    return adopt(local_driver.clCreateCommandQueue(context, device, flags, error), context, draft,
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
    return queue_create_with(local_driver.clCreateCommandQueueWithProperties, context, device,
                             properties, error);
}

static cl_int retain(cl_command_queue handle)
{
    return object_program_retain(&queue_class, handle);
}

static cl_int release(cl_command_queue handle)
{
    return object_program_release(&queue_class, handle);
}

static cl_int get_info(cl_command_queue handle, cl_command_queue_info name, size_t room,
                       void *value, size_t *size)
{
    AUTO_RELEASE struct queue *queue = object_find(&queue_class, handle);
    bool hiding = queue && queue->timed && !queue->profiling;
    if (hiding && name == CL_QUEUE_PROPERTIES_ARRAY) {
        cl_int status = local_driver.clGetCommandQueueInfo(handle, name, 0, NULL, &(size_t){0});
        return status ? status
                      : info_answer(queue->properties, queue->properties_size, room, value, size);
    }
    cl_int status = local_driver.clGetCommandQueueInfo(handle, name, room, value, size);
    if (status == CL_SUCCESS && name == CL_QUEUE_REFERENCE_COUNT)
        object_correct_count(&queue_class, handle, value);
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
    return local_driver.clFlush(handle);
}

static cl_int finish(cl_command_queue handle)
{
    AUTO_RELEASE struct queue *queue = queue_find(handle);
    if (!queue)
        return local_driver.clFinish(handle);
    batch_finish(queue);
    return queue_after_wait(queue, local_queue_finish(queue));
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
