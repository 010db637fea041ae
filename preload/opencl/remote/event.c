#include "preload/opencl/remote/event.h"

#include "common/clock.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/held.h"
#include "preload/opencl/remote/queue.h"
#include "preload/opencl/remote/session.h"

typedef void event_notify(cl_event event, cl_int status, void *data);

/* One clSetEventCallback. It holds its event until it has run. */
struct notice {
    struct callback callback;
    cl_event event;
    event_notify *notify;
    void *data;
    cl_int status; /* that it waits for, then that it reports */
};

static void destroy(struct object *object)
{
    cl_event event = (cl_event)object;
    object_drop(event->mapped);
    object_drop(event->queue);
}

static cl_event create(cl_context context, cl_command_type type, cl_int status)
{
    cl_event event = object_create(OBJECT_EVENT, sizeof *event, context, destroy);
    if (!event)
        return NULL;
    event->type = type;
    event->status = status;
    list_init(&event->callbacks);
    list_init(&event->read_link);
    return event;
}

cl_event event_create(cl_command_queue queue, cl_command_type type, bool profiled)
{
    cl_event event = create(queue->object.context, type, CL_QUEUED);
    if (!event)
        return NULL;
    object_hold(queue);
    event->queue = queue;
    event->profiled = profiled;
    if (profiled)
        event->queued_ns = event->submitted_ns = clock_now_ns();
    return event;
}

cl_int event_check_list(cl_context context, struct wait_list waits)
{
    if (!waits.events != !waits.count)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < waits.count; i++) {
        if (!object_is(waits.events[i], OBJECT_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (waits.events[i]->object.context != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

bool event_is_held(cl_event event)
{
    return event->status > CL_COMPLETE && !event->sequence;
}

/* Posts the callbacks that are due. For the others, the pool's thread must look out for the end. */
static void update_callbacks(cl_event event)
{
    struct remote_session *session = event->object.session;
    list_for_each (struct notice, notice, &event->callbacks, callback.link) {
        if (event->status > notice->status)
            continue;
        if (event->status < 0)
            notice->status = event->status;
        list_remove(&notice->callback.link);
        callback_post(&notice->callback);
    }
    bool watched = event->sequence && !list_empty(&event->callbacks);
    session->ledger.watched = session->ledger.watched + watched - event->watched;
    event->watched = watched;
    if (watched && !context_expects_news(event->object.context, event->sequence))
        session->stream.sync_due = true;
}

void event_submitted(cl_event event, uint64_t sequence)
{
    event->sequence = sequence;
    event->status = CL_SUBMITTED;
    if (event->profiled)
        event->submitted_ns = clock_now_ns();
    update_callbacks(event);
}

void event_note_times(cl_event event, uint64_t started_ns, uint64_t ended_ns)
{
    event->timed = true;
    event->started_ns = started_ns;
    event->ended_ns = MAX(started_ns, ended_ns);
}

/* Keeps the server's durations, and a context's commands in their order. */
static void settle_times(cl_event event)
{
    cl_context context = event->object.context;
    const struct gauge *gauge = &event->object.session->gauge;
    uint64_t duration_ns = event->ended_ns - event->started_ns;
    uint64_t started_ns =
        gauge_local_time(gauge, event->timed ? event->started_ns : gauge->server_now_ns);
    started_ns = MIN(started_ns, clock_now_ns());
    event->started_ns = MAX(started_ns, MAX(event->submitted_ns, context->busy_until_ns));
    event->ended_ns = context->busy_until_ns = event->started_ns + duration_ns;
}

void event_finish(cl_event event, cl_int status)
{
    if (event->profiled && status == CL_COMPLETE)
        settle_times(event);
    event->status = status;
    object_drop(TAKE(event->mapped));
    update_callbacks(event);
}

/* Makes sure that the event's end will be heard of. */
static cl_int request_news(cl_event event)
{
    if (event->status != CL_SUBMITTED || !event->sequence)
        return CL_SUCCESS;
    return context_request_news(event->object.context, event->sequence);
}

cl_int event_wait(cl_event event)
{
    struct remote_session *session = event->object.session;
    if (event->status > CL_COMPLETE && event->queue)
        session->home->round_trips++;
    while (event->status > CL_COMPLETE) {
        cl_int status = request_news(event);
        if (event->status <= CL_COMPLETE)
            break;
        if (event->queue && session_is_lost(session))
            return SESSION_LOST;
        /* A read must not outlive its wait, so a wait that cannot be served ends the session. */
        if (status != CL_SUCCESS)
            session_lose(session);
        else
            stream_wait(session);
    }
    return event->status;
}

static cl_int wait_for_all(struct wait_list waits)
{
    SESSION_GUARD(waits.events[0]->object.session);
    for (cl_uint i = 0; i < waits.count; i++)
        object_hold(waits.events[i]);
    /* Last first: one answer then usually covers them all. */
    bool failed = false;
    for (cl_uint i = waits.count; i-- > 0;)
        failed |= event_wait(waits.events[i]) < 0;
    for (cl_uint i = 0; i < waits.count; i++)
        object_drop(waits.events[i]);
    return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    struct wait_list waits = {count, events};
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    if (!object_is(events[0], OBJECT_EVENT))
        return CL_INVALID_EVENT;
    cl_int status = event_check_list(events[0]->object.context, waits);
    if (status != CL_SUCCESS)
        return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
    const struct session_home *home = events[0]->object.session->home;
    status = wait_for_all(waits);
    session_await_callbacks(home);
    return status;
}

static cl_int present_status(cl_event event)
{
    struct remote_session *session = event->object.session;
    if (event->status > CL_COMPLETE) {
        request_news(event);
        stream_poll(session);
    }
    bool doomed = event->status > CL_COMPLETE && event->queue && session_is_lost(session);
    return doomed ? SESSION_LOST : event->status;
}

static cl_int get_info(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    SESSION_GUARD(event->object.session);
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return QUERY_VALUE(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return QUERY_VALUE(query, cl_context, event->object.context);
    case CL_EVENT_COMMAND_TYPE:
        return QUERY_VALUE(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return QUERY_VALUE(query, cl_int, present_status(event));
    case CL_EVENT_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, event->object.references);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                                 size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    SESSION_GUARD(event->object.session);
    if (!event->profiled || present_status(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
        return QUERY_VALUE(query, cl_ulong, event->queued_ns);
    case CL_PROFILING_COMMAND_SUBMIT:
        return QUERY_VALUE(query, cl_ulong, event->submitted_ns);
    case CL_PROFILING_COMMAND_START:
        return QUERY_VALUE(query, cl_ulong, event->started_ns);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
        return QUERY_VALUE(query, cl_ulong, event->ended_ns);
    default:
        return CL_INVALID_VALUE;
    }
}

static void run_notice(struct callback *callback)
{
    AUTO_FREE struct notice *notice = CONTAINER_OF(callback, struct notice, callback);
    notice->notify(notice->event, notice->status, notice->data);
    SESSION_GUARD(notice->event->object.session);
    object_drop(notice->event);
}

/* Returns whether it was due at once. */
static bool add_notice(struct notice *notice)
{
    cl_event event = notice->event;
    SESSION_GUARD(event->object.session);
    bool due = event->status <= notice->status;
    object_hold(event);
    list_append(&event->callbacks, &notice->callback.link);
    update_callbacks(event);
    stream_flush(event->object.session);
    return due;
}

static cl_int set_callback(cl_event event, cl_int status, event_notify *notify, void *data)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE))
        return CL_INVALID_VALUE;
    struct notice *notice = callback_start() == 0 ? malloc(sizeof *notice) : NULL;
    if (!notice)
        return CL_OUT_OF_HOST_MEMORY;
    *notice = (struct notice){{.run = run_notice}, event, notify, data, status};
    const struct session_home *home = event->object.session->home;
    if (add_notice(notice))
        session_await_callbacks(home);
    return CL_SUCCESS;
}

static cl_event create_user_event(cl_context context, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    SESSION_GUARD(context->object.session);
    cl_event event = create(context, CL_COMMAND_USER, CL_SUBMITTED);
    return object_result(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

static cl_int end_user_event(cl_event event, cl_int status, bool *had_callbacks)
{
    struct remote_session *session = event->object.session;
    SESSION_GUARD(session);
    if (event->status <= CL_COMPLETE)
        return CL_INVALID_OPERATION;
    *had_callbacks = !list_empty(&event->callbacks);
    event_finish(event, status);
    held_release(session);
    stream_notify(session);
    return CL_SUCCESS;
}

static cl_int set_user_status(cl_event event, cl_int status)
{
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    const struct session_home *home = event->object.session->home;
    bool had_callbacks = false;
    status = end_user_event(event, status, &had_callbacks);
    if (had_callbacks)
        session_await_callbacks(home);
    return status;
}

static cl_int retain(cl_event event)
{
    return object_retain(event, OBJECT_EVENT);
}

static cl_int release(cl_event event)
{
    return object_release(event, OBJECT_EVENT);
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
