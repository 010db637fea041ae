#include "preload/opencl/icd/event.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/queue.h"
#include "preload/opencl/icd/waiting.h"
#include "preload/opencl/link/info.h"
#include "preload/opencl/link/session.h"

typedef void event_notify(cl_event event, cl_int status, void *data);

/* One clSetEventCallback. It holds its event until it has run. */
struct notice {
    struct callback callback;
    cl_event event;
    event_notify *notify;
    void *data;
    cl_int status; /* that it waits for, then that it reports */
};

static void end(struct handle *handle)
{
    handle_drop(((cl_event)handle)->queue);
    free(handle);
}

static cl_event create(cl_context context, cl_command_type type, cl_int status)
{
    cl_event event = handle_create(HANDLE_EVENT, sizeof *event, context, end);
    if (!event)
        return NULL;
    event->type = type;
    event->status = status;
    list_init(&event->callbacks);

    return event;
}

cl_event icd_event_create(cl_command_queue queue, cl_command_type type, bool profiled)
{
    cl_event event = create(queue->handle.context, type, CL_QUEUED);
    if (!event)
        return NULL;
    handle_hold(queue);
    event->queue = queue;
    event->profiled = profiled;
    if (profiled)
        event->times[TIME_QUEUED] = clock_now_ns();
    return event;
}

cl_int icd_event_check_list(cl_context context, struct wait_list waits)
{
    if (!waits.events != !waits.count)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < waits.count; i++) {
        if (!handle_is(waits.events[i], HANDLE_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (waits.events[i]->handle.context != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

static void post_due_callbacks(cl_event event)
{
    list_for_each (struct notice, notice, &event->callbacks, callback.link) {
        if (event->status > notice->status)
            continue;
        if (event->status < 0)
            notice->status = event->status;
        list_remove(&notice->callback.link);
        callback_post(&notice->callback);
    }
}

void icd_event_set_status(cl_event event, cl_int status)
{
    event->status = status;
    post_due_callbacks(event);
}

cl_int icd_event_wait(cl_event event)
{
    while (event->status > CL_COMPLETE) {
        if (event->handle.forks != engine.forks)
            return ERROR_SERVER_LOST;
        if (icd_event_is_waiting(event))
            handle_await_change();
        else
            handle_await_queue(&event->queue->engine, event->sequence);
    }
    return event->status;
}

static cl_int wait_for_all(struct wait_list waits)
{
    ICD_GUARD;
    for (cl_uint i = 0; i < waits.count; i++)
        handle_hold(waits.events[i]);
    /* Last first: one answer then usually covers them all. */
    bool failed = false;
    for (cl_uint i = waits.count; i-- > 0;)
        failed |= icd_event_wait(waits.events[i]) < 0;
    for (cl_uint i = 0; i < waits.count; i++)
        handle_drop(waits.events[i]);
    return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    struct wait_list waits = {count, events};
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    if (!handle_is(events[0], HANDLE_EVENT))
        return CL_INVALID_EVENT;
    cl_int status = icd_event_check_list(events[0]->handle.context, waits);
    if (status != CL_SUCCESS)
        return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
    status = wait_for_all(waits);
    callback_catch_up();
    return status;
}

/* For a program that asks, and so wants it to end. */
static cl_int present_status(cl_event event)
{
    if (event->status <= CL_COMPLETE || !event->queue)
        return event->status;
    if (event->handle.forks != engine.forks)
        return ERROR_SERVER_LOST;
    batch_flush(event->queue->engine.context, true);
    return event->status;
}

static cl_int get_info(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(event, HANDLE_EVENT))
        return CL_INVALID_EVENT;
    ICD_GUARD;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return QUERY_VALUE(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return QUERY_VALUE(query, cl_context, event->handle.context);
    case CL_EVENT_COMMAND_TYPE:
        return QUERY_VALUE(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return QUERY_VALUE(query, cl_int, present_status(event));
    case CL_EVENT_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, event->handle.references);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                                 size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(event, HANDLE_EVENT))
        return CL_INVALID_EVENT;
    ICD_GUARD;
    if (!event->profiled || present_status(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    return QUERY_VALUE(query, cl_ulong,
                       event->times[MIN(name - CL_PROFILING_COMMAND_QUEUED, TIME_ENDED)]);
}

static void run_notice(struct callback *callback)
{
    AUTO_FREE struct notice *notice = CONTAINER_OF(callback, struct notice, callback);
    notice->notify(notice->event, notice->status, notice->data);
    handle_drop(notice->event);
}

/* Returns whether it was due at once. */
static bool add_notice(struct notice *notice)
{
    cl_event event = notice->event;
    ICD_GUARD;
    bool due = event->status <= notice->status;
    handle_hold(event);
    list_append(&event->callbacks, &notice->callback.link);
    post_due_callbacks(event);
    present_status(event);
    return due;
}

static cl_int set_callback(cl_event event, cl_int status, event_notify *notify, void *data)
{
    if (!handle_is(event, HANDLE_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE))
        return CL_INVALID_VALUE;
    struct notice *notice = callback_start() == 0 ? malloc(sizeof *notice) : NULL;
    if (!notice)
        return CL_OUT_OF_HOST_MEMORY;
    *notice = (struct notice){{.run = run_notice}, event, notify, data, status};
    if (add_notice(notice))
        callback_catch_up();
    return CL_SUCCESS;
}

static cl_event create_user_event(cl_context context, cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    cl_event event = create(context, CL_COMMAND_USER, CL_SUBMITTED);
    return handle_result(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

static cl_int end_user_event(cl_event event, cl_int status, bool *had_callbacks)
{
    ICD_GUARD;
    if (event->status <= CL_COMPLETE)
        return CL_INVALID_OPERATION;
    *had_callbacks = !list_empty(&event->callbacks);
    icd_event_set_status(event, status);
    if (event->handle.forks == engine.forks)
        waiting_release(event->handle.context);
    return CL_SUCCESS;
}

static cl_int set_user_status(cl_event event, cl_int status)
{
    if (!handle_is(event, HANDLE_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    bool had_callbacks = false;
    status = end_user_event(event, status, &had_callbacks);
    if (had_callbacks)
        callback_catch_up();
    return status;
}

static cl_int retain(cl_event event)
{
    return handle_retain(event, HANDLE_EVENT);
}

static cl_int release(cl_event event)
{
    return handle_release(event, HANDLE_EVENT);
}

void event_install(cl_icd_dispatch *table)
{
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_info;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clSetEventCallback = set_callback;
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_status;
    table->clRetainEvent = retain;
    table->clReleaseEvent = release;
}
