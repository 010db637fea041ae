#include "preload/opencl/remote/queue.h"

#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/session.h"

#define HOST_FLAGS                                                          \
    ((cl_command_queue_properties)(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | \
                                   CL_QUEUE_PROFILING_ENABLE))

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties flags, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (device_list_find(&context->devices, device) < 0)
        return object_result(NULL, CL_INVALID_DEVICE, status_out);
    if (flags & ~(HOST_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT))
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    if (flags & ~HOST_FLAGS)
        return object_result(NULL, CL_INVALID_QUEUE_PROPERTIES, status_out);

    SESSION_GUARD(context->object.session);
    cl_command_queue queue = object_create(OBJECT_QUEUE, sizeof *queue, context, NULL);
    if (!queue)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    queue->device = device;
    queue->flags = flags;
    return object_result(queue, context_queue(context, device, &queue->server_queue), status_out);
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
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    SESSION_GUARD(queue->object.session);
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return QUERY_VALUE(query, cl_context, queue->object.context);
    case CL_QUEUE_DEVICE:
        return QUERY_VALUE(query, cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, queue->object.references);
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
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (flags & ~HOST_FLAGS)
        return CL_INVALID_VALUE;
    SESSION_GUARD(queue->object.session);
    if (previous)
        *previous = queue->flags;
    queue->flags = enable ? queue->flags | flags : queue->flags & ~flags;
    return CL_SUCCESS;
}

static cl_int flush(cl_command_queue queue)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    struct remote_session *session = queue->object.session;
    cl_context context = queue->object.context;
    SESSION_GUARD(session);

    /* Asking later would make these events wait for whatever is enqueued in between. */
    cl_int status = CL_SUCCESS;
    if (context->last_event > context->last_settled)
        status = context_request_news(context, context->last_event);
    session->stream.reads_flushed = true;
    stream_flush(session);
    return session_is_lost(session) ? SESSION_LOST : status;
}

void remote_push(cl_command_queue queue)
{
    SESSION_GUARD(queue->object.session);
    stream_flush(queue->object.session);
}

static cl_int drain(cl_command_queue queue)
{
    struct remote_session *session = queue->object.session;
    cl_context context = queue->object.context;
    SESSION_GUARD(session);
    object_hold(queue);
    while (queue->held && !session_is_lost(session))
        stream_wait(session);
    cl_int status = context_wait(context);
    if (status == CL_SUCCESS)
        status = context->failure;
    context->failure = CL_SUCCESS;
    object_drop(queue);
    return status;
}

static cl_int finish(cl_command_queue queue)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    const struct session_home *home = queue->object.session->home;
    cl_int status = drain(queue);
    session_await_callbacks(home);
    return status;
}

static cl_int retain(cl_command_queue queue)
{
    return object_retain(queue, OBJECT_QUEUE);
}

static cl_int release(cl_command_queue queue)
{
    flush(queue);
    return object_release(queue, OBJECT_QUEUE);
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
