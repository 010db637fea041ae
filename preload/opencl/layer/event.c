#include "preload/opencl/layer/event.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/queue.h"

typedef void CL_CALLBACK event_callback(cl_event, cl_int, void *);

/* One clSetEventCallback. It keeps its event until it has run. */
struct notice {
    struct callback callback;
    cl_event handle;
    event_callback *notify;
    void *data;
    cl_int status; /* that it waits for, then that it reports */
};

static cl_icd_dispatch event_dispatch;

struct event *event_from_handle(cl_event handle)
{
    struct event *event = (struct event *)handle;
    return event && event->dispatch == &event_dispatch ? event : NULL;
}

struct event *event_for_command(struct queue *queue, cl_command_type type)
{
    struct event *event = calloc(1, sizeof *event);
    if (!event)
        return NULL;
    event->dispatch = &event_dispatch;
    event->forks = engine.forks;
    event->references = 2;
    event->program_references = 1;
    event->queue = object_retain(queue);
    event->type = type;
    event->queued_ns = queue->profiling ? clock_now_ns() : 0;
    event->status = CL_SUBMITTED;
    list_init(&event->callbacks);
    return event;
}

void event_release(struct event *event)
{
    /* A forked child leaves its parent's objects alone. */
    if (!event || --event->references > 0 || event->forks != engine.forks)
        return;
    if (event->local)
        local_driver.clReleaseEvent(event->local);
    object_release(event->queue);
    free(event);
}

void event_keep(cl_event handle)
{
    struct event *event = event_from_handle(handle);
    if (event)
        event->references++;
    else
        local_driver.clRetainEvent(handle);
}

void event_let_go(cl_event handle)
{
    struct event *event = event_from_handle(handle);
    if (event)
        event_release(event);
    else
        local_driver.clReleaseEvent(handle);
}

static void run_notice(struct callback *callback)
{
    struct notice *notice = CONTAINER_OF(callback, struct notice, callback);
    struct event *event = event_from_handle(notice->handle);
    if (event && notice->status < 0)
        failure_tell(event->queue->context);
    notice->notify(notice->handle, notice->status, notice->data);
    event_let_go(notice->handle);
    free(notice);
}

static void CL_CALLBACK post_notice(UNUSED cl_event local, cl_int status, void *data)
{
    struct notice *notice = data;
    notice->status = status;
    callback_post(&notice->callback);
}

/* For an event that has ended, or that a local one has taken over. */
static void deliver(struct notice *notice, const struct event *event)
{
    cl_int status = event->status;
    if (event->local)
        status = local_driver.clSetEventCallback(event->local, notice->status, post_notice, notice);
    if (!event->local || status != CL_SUCCESS)
        post_notice(NULL, status < 0 ? status : notice->status, notice);
}

static void resolve(struct event *event, cl_int status, const cl_ulong *times, cl_event local)
{
    struct list notices = LIST_INITIALIZER(notices);
    pthread_mutex_lock(&event->queue->context->lock);
    event->status = status;
    event->local = local;
    if (times)
        memcpy(event->times, times, sizeof event->times);
    list_splice(&notices, &event->callbacks);
    pthread_mutex_unlock(&event->queue->context->lock);

    for (cl_int stage = CL_SUBMITTED; stage >= CL_COMPLETE; stage--) {
        list_for_each (struct notice, notice, &notices, callback.link) {
            if (notice->status == stage) {
                list_remove(&notice->callback.link);
                deliver(notice, event);
            }
        }
    }
}

void event_complete(struct event *event, cl_int status, const cl_ulong *times)
{
    resolve(event, status, times, NULL);
}

void event_hand_over(struct event *event, cl_event local)
{
    resolve(event, CL_SUBMITTED, NULL, local);
}

struct event_state {
    cl_int status;
    cl_event local;
    bool pending;  /* neither ended nor taken over */
    bool promised; /* pending, though a blocking call has implied that it is complete */
};

static struct event_state read_state(const struct event *event)
{
    struct context *context = event->queue->context;
    pthread_mutex_lock(&context->lock);
    struct event_state state = {event->status, event->local,
                                !event->local && event->status > CL_COMPLETE, false};
    state.promised = state.pending && event->sequence <= event->queue->promised;
    pthread_mutex_unlock(&context->lock);
    return state;
}

/* The state for a program that asks: a promise is kept now, and anything else is set going. */
static struct event_state observe(const struct event *event)
{
    struct event_state state = read_state(event);
    if (!state.pending || event->forks != engine.forks)
        return state;
    if (state.promised)
        batch_finish(event->queue);
    else
        batch_flush(event->queue->context, true);
    return read_state(event);
}

static cl_int local_status(cl_event local)
{
    cl_int status = CL_INVALID_EVENT;
    local_driver.clGetEventInfo(local, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                NULL);
    return status;
}

static bool is_plain(cl_event handle, const struct context *context)
{
    struct event *event = event_from_handle(handle);
    if (event) {
        struct event_state state = read_state(event);
        return event->queue->context == context &&
               (state.local ? local_status(state.local) : state.status) >= 0;
    }
    cl_context owner = NULL;
    if (handle)
        local_driver.clGetEventInfo(handle, CL_EVENT_CONTEXT, sizeof owner, &owner, NULL);
    return owner == context->object.handle && local_status(handle) >= 0;
}

bool wait_list_is_plain(struct wait_list waits, const struct context *context)
{
    bool plain = (waits.count == 0) == (waits.events == NULL);
    for (cl_uint i = 0; plain && i < waits.count; i++)
        plain = is_plain(waits.events[i], context);
    return plain;
}

bool wait_list_is_pending(struct wait_list waits)
{
    for (cl_uint i = 0; waits.events && i < waits.count; i++) {
        const struct event *event = event_from_handle(waits.events[i]);
        if (event && read_state(event).pending)
            return true;
    }
    return false;
}

bool wait_list_has_failed(struct wait_list waits)
{
    for (cl_uint i = 0; waits.events && i < waits.count; i++) {
        const struct event *event = event_from_handle(waits.events[i]);
        if (event && read_state(event).status < 0)
            return true;
    }
    return false;
}

cl_int local_waits_init(struct local_waits *translated, struct wait_list waits)
{
    translated->list = waits;
    translated->allocated = NULL;
    if (!waits.events || !waits.count)
        return CL_SUCCESS;
    cl_event *events = translated->few;
    if (waits.count > ARRAY_SIZE(translated->few))
        events = translated->allocated = calloc(waits.count, sizeof *events);
    if (!events)
        return CL_OUT_OF_HOST_MEMORY;
    translated->list.events = events;

    for (cl_uint i = 0; i < waits.count; i++) {
        struct event *event = event_from_handle(waits.events[i]);
        struct event_state state =
            event ? read_state(event) : (struct event_state){.local = waits.events[i]};
        if (state.status < 0) {
            failure_tell(event->queue->context);
            local_waits_free(translated);
            return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        }
        events[i] =
            event && !state.local ? context_completed_event(event->queue->context) : state.local;
        if (event && !events[i]) {
            local_waits_free(translated);
            return CL_OUT_OF_RESOURCES;
        }
    }
    return CL_SUCCESS;
}

void local_waits_free(struct local_waits *translated)
{
    free(TAKE(translated->allocated));
}

static cl_int wait_for_events(cl_uint count, const cl_event *handles)
{
    for (cl_uint i = 0; handles && i < count; i++) {
        struct event *event = event_from_handle(handles[i]);
        if (event && event->forks == engine.forks && read_state(event).pending)
            batch_finish_up_to(event->queue, event->sequence);
    }
    struct local_waits waits;
    cl_int status = local_waits_init(&waits, (struct wait_list){count, handles});
    if (status != CL_SUCCESS)
        return status;
    status = local_driver.clWaitForEvents(count, waits.list.events);

    cl_context owner = NULL;
    if (status == CL_SUCCESS && handles)
        local_driver.clGetEventInfo(waits.list.events[0], CL_EVENT_CONTEXT, sizeof owner, &owner,
                                    NULL);
    AUTO_RELEASE struct context *context = context_find(owner);
    if (context)
        measure_end_direct(context);
    local_waits_free(&waits);
    callback_catch_up();
    return status;
}

static cl_int get_info(cl_event handle, cl_event_info name, size_t room, void *value, size_t *size)
{
    struct event *event = event_from_handle(handle);
    if (!event)
        return local_driver.clGetEventInfo(handle, name, room, value, size);
    struct event_state state;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return info_answer(&event->queue->object.handle, sizeof(cl_command_queue), room, value,
                           size);
    case CL_EVENT_CONTEXT:
        return info_answer(&event->queue->context->object.handle, sizeof(cl_context), room, value,
                           size);
    case CL_EVENT_COMMAND_TYPE:
        return info_answer(&event->type, sizeof event->type, room, value, size);
    case CL_EVENT_REFERENCE_COUNT:
        return info_answer(&(cl_uint){event->program_references}, sizeof(cl_uint), room, value,
                           size);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        state = observe(event);
        if (state.status < 0)
            failure_tell(event->queue->context);
        if (state.local)
            return local_driver.clGetEventInfo(state.local, name, room, value, size);
        return info_answer(&state.status, sizeof state.status, room, value, size);
    default:
        return CL_INVALID_VALUE;
    }
}

/* Whether a local event has times only because we turned profiling on. */
static bool is_timed_in_secret(cl_event local)
{
    cl_command_queue handle = NULL;
    local_driver.clGetEventInfo(local, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    AUTO_RELEASE struct queue *queue = object_find(&queue_class, handle);
    return queue && !queue->profiling;
}

static cl_int get_profiling_info(cl_event handle, cl_profiling_info name, size_t room, void *value,
                                 size_t *size)
{
    struct event *event = event_from_handle(handle);
    if (event ? !event->queue->profiling : is_timed_in_secret(handle))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    struct event_state state = event ? observe(event) : (struct event_state){.local = handle};
    if (!event || state.local)
        return local_driver.clGetEventProfilingInfo(state.local, name, room, value, size);
    if (state.status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    size_t index = MIN(name - CL_PROFILING_COMMAND_QUEUED, TIME_ENDED);
    return info_answer(&event->times[index], sizeof(cl_ulong), room, value, size);
}

static void watch(struct event *event, struct notice *notice)
{
    struct context *context = event->queue->context;
    pthread_mutex_lock(&context->lock);
    bool pending = !event->local && event->status > CL_COMPLETE;
    if (pending)
        list_append(&event->callbacks, &notice->callback.link);
    pthread_mutex_unlock(&context->lock);
    if (pending)
        observe(event);
    else
        deliver(notice, event);
}

/* A driver runs such a callback before the call returns. For any other the program may be holding a
 * lock that its callbacks need. */
static bool is_due(cl_event handle, cl_int stage)
{
    struct event *event = event_from_handle(handle);
    struct event_state state = event ? read_state(event) : (struct event_state){.local = handle};
    return state.promised || (state.local ? local_status(state.local) : state.status) <= stage;
}

static cl_int set_callback(cl_event handle, cl_int stage, event_callback *notify, void *data)
{
    struct event *event = event_from_handle(handle);
    if (!event && (!handle || !notify || !engine.pool))
        return local_driver.clSetEventCallback(handle, stage, notify, data);
    if (event && (!notify || stage < CL_COMPLETE || stage > CL_SUBMITTED))
        return CL_INVALID_VALUE;
    struct notice *notice = callback_start() == 0 ? malloc(sizeof *notice) : NULL;
    if (!notice)
        return CL_OUT_OF_HOST_MEMORY;
    *notice = (struct notice){{.run = run_notice}, handle, notify, data, stage};
    event_keep(handle);
    /* And once for this call, as the callback may run and release the program's reference before we
     * are done. */
    event_keep(handle);

    bool due = is_due(handle, stage);
    cl_int status = CL_SUCCESS;
    if (event)
        watch(event, notice);
    else
        status = local_driver.clSetEventCallback(handle, stage, post_notice, notice);
    event_let_go(handle);
    if (status != CL_SUCCESS) {
        event_let_go(handle);
        free(notice);
    } else if (due) {
        callback_catch_up();
    }
    return status;
}

static cl_int retain(cl_event handle)
{
    struct event *event = event_from_handle(handle);
    if (!event)
        return local_driver.clRetainEvent(handle);
    event->program_references++;
    event->references++;
    return CL_SUCCESS;
}

static cl_int release(cl_event handle)
{
    struct event *event = event_from_handle(handle);
    if (!event)
        return local_driver.clReleaseEvent(handle);
    event->program_references--;
    event_release(event);
    return CL_SUCCESS;
}

/* Also fills the events' own table, for a program that calls through a handle. */
static void install_into(cl_icd_dispatch *table)
{
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_info;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clSetEventCallback = set_callback;
    table->clRetainEvent = retain;
    table->clReleaseEvent = release;
    user_event_intercept(table);
}

void event_intercept(cl_icd_dispatch *table)
{
    install_into(table);
    install_into(&event_dispatch);
}
