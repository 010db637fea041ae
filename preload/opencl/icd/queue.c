#include "preload/opencl/icd/queue.h"

#include <stdlib.h>
#include <string.h>

#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"

#define HOST_FLAGS                                                          \
    ((cl_command_queue_properties)(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | \
                                   CL_QUEUE_PROFILING_ENABLE))

static void destroy(struct object *object)
{
    object_release(queue_finish((struct queue *)object));
    free(CONTAINER_OF(object, struct _cl_command_queue, engine.object));
}

static const struct object_class queue_class = {.destroy = destroy};

static void end(struct handle *handle)
{
    object_release(&((cl_command_queue)handle)->engine);
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties flags, cl_int *status_out)
{
    cl_int status = icd_context_check(context);
    if (status != CL_SUCCESS)
        return handle_result(NULL, status, status_out);
    if (device_list_find(&context->devices, device) < 0)
        return handle_result(NULL, CL_INVALID_DEVICE, status_out);
    if (flags & ~(HOST_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT))
        return handle_result(NULL, CL_INVALID_VALUE, status_out);
    if (flags & ~HOST_FLAGS)
        return handle_result(NULL, CL_INVALID_QUEUE_PROPERTIES, status_out);

    cl_command_queue queue = handle_create(HANDLE_QUEUE, sizeof *queue, context, end);
    if (!queue)
        return handle_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    queue->device = device;
    queue->flags = flags;
    queue->engine.server_device = device->index;
    queue->engine.profiling = flags & CL_QUEUE_PROFILING_ENABLE;
    object_init(&queue->engine.object, &queue_class);
    queue_init(&queue->engine, &context->engine);
    return handle_result(queue, CL_SUCCESS, status_out);
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                               const cl_queue_properties *properties,
                                               cl_int *status_out)
{
    size_t count = properties && properties[0] == CL_QUEUE_PROPERTIES ? 2 : 0;
    cl_command_queue_properties flags = count ? properties[1] : 0;
    if (properties && properties[count])
        flags |= properties[count] == CL_QUEUE_SIZE && (flags & CL_QUEUE_ON_DEVICE)
                     ? 0
                     : ~(cl_command_queue_properties)0;
    cl_command_queue queue = create(context, device, flags, status_out);
    if (queue && properties) {
        queue->property_count = count + 1;
        memcpy(queue->properties, properties, queue->property_count * sizeof *properties);
    }
    return queue;
}

static cl_int get_info(cl_command_queue queue, cl_command_queue_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    ICD_GUARD;
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return QUERY_VALUE(query, cl_context, queue->handle.context);
    case CL_QUEUE_DEVICE:
        return QUERY_VALUE(query, cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, queue->handle.references);
    case CL_QUEUE_PROPERTIES:
        return QUERY_VALUE(query, cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return query_bytes(query, queue->properties,
                           queue->property_count * sizeof *queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT:
        return QUERY_VALUE(query, cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return CL_INVALID_COMMAND_QUEUE;
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int set_property(cl_command_queue queue, cl_command_queue_properties flags,
                           cl_bool enable, cl_command_queue_properties *previous)
{
    if (!handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (flags & ~HOST_FLAGS)
        return CL_INVALID_VALUE;
    ICD_GUARD;
    if (previous)
        *previous = queue->flags;
    queue->flags = enable ? queue->flags | flags : queue->flags & ~flags;
    queue->engine.profiling = queue->flags & CL_QUEUE_PROFILING_ENABLE;
    return CL_SUCCESS;
}

static cl_int flush(cl_command_queue queue)
{
    if (!handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (icd_context_is_lost(queue->handle.context))
        return ERROR_SERVER_LOST;
    batch_flush(queue->engine.context, false);
    return CL_SUCCESS;
}

static cl_int drain(cl_command_queue queue)
{
    cl_context context = queue->handle.context;
    if (queue->handle.forks != engine.forks)
        return ERROR_SERVER_LOST;
    ICD_GUARD;
    handle_hold(queue);
    while (queue->waiting)
        handle_await_change();
    handle_await_queue(&queue->engine, 0);
    cl_int status = icd_context_is_lost(context) ? ERROR_SERVER_LOST : TAKE(context->failure);
    handle_drop(queue);
    return status;
}

static cl_int finish(cl_command_queue queue)
{
    if (!handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    cl_int status = drain(queue);
    callback_catch_up();
    return status;
}

static cl_int retain(cl_command_queue queue)
{
    return handle_retain(queue, HANDLE_QUEUE);
}

static cl_int release(cl_command_queue queue)
{
    flush(queue);
    return handle_release(queue, HANDLE_QUEUE);
}

void queue_install(cl_icd_dispatch *table)
{
    table->clCreateCommandQueue = create;
    table->clCreateCommandQueueWithProperties = create_with_properties;
    table->clGetCommandQueueInfo = get_info;
    table->clSetCommandQueueProperty = set_property;
    table->clFlush = flush;
    table->clFinish = finish;
    table->clRetainCommandQueue = retain;
    table->clReleaseCommandQueue = release;
}
