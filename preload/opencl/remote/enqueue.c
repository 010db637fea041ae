#include "preload/opencl/remote/enqueue.h"

#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/event.h"
#include "preload/opencl/remote/held.h"
#include "preload/opencl/remote/kernel.h"
#include "preload/opencl/remote/memory.h"
#include "preload/opencl/remote/queue.h"
#include "preload/opencl/remote/session.h"
#include "preload/opencl/remote/submit.h"

static bool is_foreign(cl_command_queue queue, cl_mem memory)
{
    return memory_shape(memory) && memory->object.context != queue->object.context;
}

/* Since OpenCL 2.1 these may be of no bytes. */
static bool is_empty_range(const struct command *command, cl_mem memory)
{
    const struct transfer *transfer = &command->transfer;
    return (command->type == CL_COMMAND_READ_BUFFER || command->type == CL_COMMAND_WRITE_BUFFER ||
            command->type == CL_COMMAND_FILL_BUFFER) &&
           transfer->region[0] == 0 && transfer->host &&
           MAX(transfer->from.origin[0], transfer->to.origin[0]) <= memory->shape.size;
}

static cl_int check_transfer(cl_command_queue queue, struct command *command)
{
    cl_mem from = command->transfer.from.memory, to = command->transfer.to.memory;
    if (is_foreign(queue, from) || is_foreign(queue, to))
        return CL_INVALID_CONTEXT;
    cl_int status =
        validate_transfer(command, memory_shape(from), memory_shape(to), queue->device->alignment);
    if (status != CL_INVALID_VALUE || !is_empty_range(command, from ? from : to))
        return status;
    command->type = COMMAND_NOTHING;
    return CL_SUCCESS;
}

static bool has_zero(const size_t sizes[3])
{
    return !sizes[0] || !sizes[1] || !sizes[2];
}

/* Likewise a launch may be of no work-items. Drivers take a local size of 0 as a free choice. */
static cl_int check_launch(cl_command_queue queue, struct command *command)
{
    struct launch *launch = &command->launch;
    if (command->absent & ABSENT_GLOBAL)
        launch->global[0] = 0;
    command->absent &= ~(unsigned)ABSENT_GLOBAL;
    if (has_zero(launch->local))
        command->absent |= ABSENT_LOCAL;
    cl_int status = kernel_check_launch(queue, command);
    if (status == CL_SUCCESS && has_zero(launch->global))
        command->type = COMMAND_NOTHING;
    return status;
}

static cl_int check_migration(cl_command_queue queue, const struct migration *migration)
{
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    if (migration->count == 0 || !migration->objects || (migration->flags & ~known))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < migration->count; i++) {
        if (!memory_shape(migration->objects[i]))
            return CL_INVALID_MEM_OBJECT;
        if (is_foreign(queue, migration->objects[i]))
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

/* May put the command into a plainer form. */
static cl_int check(cl_command_queue queue, struct command *command)
{
    if (command_is_launch(command))
        return check_launch(queue, command);
    if (command_is_transfer(command))
        return check_transfer(queue, command);
    if (command->type == CL_COMMAND_MIGRATE_MEM_OBJECTS)
        return check_migration(queue, &command->migration);
    return CL_SUCCESS;
}

/* A blocking write has taken its data once it is sent. It need not wait for the server unless the
 * program could tell that earlier commands have not ended. */
static bool needs_event(cl_command_queue queue, const struct command *command)
{
    cl_context context = queue->object.context;
    return command_is_read(command) ||
           (command->blocking &&
            MAX(context->last_event, context->last_printing) > context->last_settled);
}

/* Takes over `event`, which the caller gets only if it asked and all went well. */
static cl_int hand_out(cl_int status, cl_event event, cl_event *event_out)
{
    if (status == CL_SUCCESS && event_out)
        *event_out = event;
    else
        object_drop(event);
    return status;
}

cl_int enqueue_valid(cl_command_queue queue, const struct command *command, cl_command_type type,
                     cl_mem mapped, struct wait_list waits, cl_event *event_out)
{
    if (session_is_lost(queue->object.session))
        return SESSION_LOST;
    bool doomed = held_is_doomed(waits), held = held_is_needed(queue, command, waits);
    cl_event event = NULL;
    if (event_out || doomed || held || needs_event(queue, command)) {
        event = event_create(queue, type, event_out && (queue->flags & CL_QUEUE_PROFILING_ENABLE));
        if (!event)
            return CL_OUT_OF_HOST_MEMORY;
        object_hold(mapped);
        event->mapped = mapped;
    }

    cl_int status = CL_SUCCESS;
    if (doomed)
        event_finish(event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    else if (held)
        status = held_add(command, waits, event);
    else
        status = submit(&(struct submission){queue->object.context, queue->server_queue, command,
                                             .event = event});
    if (status == CL_SUCCESS && command->blocking && event)
        status = event_wait(event);
    return hand_out(status, event, event_out);
}

/* A launch that only the server's driver can judge, which the caller waits to hear. */
static cl_int launch_on_trial(cl_command_queue queue, const struct command *command,
                              struct wait_list waits, cl_event *event_out)
{
    struct remote_session *session = queue->object.session;
    cl_context context = queue->object.context;
    if (event_check_list(context, waits) != CL_SUCCESS || held_is_doomed(waits) ||
        held_is_needed(queue, command, waits))
        return CL_INVALID_WORK_GROUP_SIZE;
    cl_event event = event_create(queue, command->type, queue->flags & CL_QUEUE_PROFILING_ENABLE);
    if (!event)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = submit(&(struct submission){context, queue->server_queue, command,
                                                .event = event, .on_trial = true});
    session->home->round_trips++;
    /* With the lock, so that nothing is sent that counts on it. */
    while (status == CL_SUCCESS && session->ledger.trial && !session_is_lost(session))
        stream_stall(session);
    if (status == CL_SUCCESS)
        status = session_is_lost(session) ? SESSION_LOST : event->failure;
    if (status == CL_SUCCESS)
        kernel_took_group(&command->launch);
    return hand_out(status, event, event_out);
}

static cl_int check_and_enqueue(cl_command_queue queue, const struct command *command,
                                struct wait_list waits, cl_event *event)
{
    SESSION_GUARD(queue->object.session);
    struct command plain = *command;
    cl_int status = check(queue, &plain);
    if (status == CL_INVALID_WORK_GROUP_SIZE && !has_zero(plain.launch.global) &&
        kernel_may_take_group(queue, &plain))
        return launch_on_trial(queue, &plain, waits, event);
    if (status == CL_SUCCESS)
        status = event_check_list(queue->object.context, waits);
    if (status != CL_SUCCESS)
        return status;
    return enqueue_valid(queue, &plain, command->type, NULL, waits, event);
}

cl_int remote_enqueue(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      cl_event *event)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    const struct session_home *home = queue->object.session->home;
    cl_int status = check_and_enqueue(queue, command, waits, event);
    if (command->blocking)
        session_await_callbacks(home);
    return status;
}

/* ---- OpenCL 1.1 ---- */

static cl_int enqueue_marker(cl_command_queue queue, cl_event *event)
{
    if (!event && object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_VALUE;
    return remote_enqueue(queue, &(struct command){.type = CL_COMMAND_MARKER},
                          (struct wait_list){0}, event);
}

static cl_int enqueue_barrier(cl_command_queue queue)
{
    return remote_enqueue(queue, &(struct command){.type = CL_COMMAND_BARRIER},
                          (struct wait_list){0}, NULL);
}

static cl_int enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if ((count == 0 || !events) && object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_VALUE;
    cl_int status = remote_enqueue(queue, &(struct command){.type = CL_COMMAND_BARRIER},
                                   (struct wait_list){count, events}, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

void enqueue_install(cl_icd_dispatch *table)
{
    table->clEnqueueMarker = enqueue_marker;
    table->clEnqueueBarrier = enqueue_barrier;
    table->clEnqueueWaitForEvents = enqueue_wait;
}
