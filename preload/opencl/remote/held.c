#include "preload/opencl/remote/held.h"

#include "preload/opencl/remote/arguments.h"
#include "preload/opencl/remote/event.h"
#include "preload/opencl/remote/memory.h"
#include "preload/opencl/remote/queue.h"
#include "preload/opencl/remote/session.h"
#include "preload/opencl/remote/submit.h"

struct held {
    struct list link;
    struct command command;
    cl_event event;
    struct argument *arguments;
    uint8_t pattern[COMMAND_LARGEST_PATTERN];
    cl_uint wait_count;
    cl_event waits[];
};

static bool is_barrier(const struct command *command)
{
    return command->type == CL_COMMAND_BARRIER;
}

/* `earlier` of the queue's commands before this one are held, `barriers` of them barriers. */
static bool must_wait(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      size_t earlier, size_t barriers)
{
    bool follows_all =
        !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
        (waits.count == 0 && (is_barrier(command) || command->type == CL_COMMAND_MARKER));
    if (follows_all ? earlier : barriers)
        return true;
    for (cl_uint i = 0; i < waits.count; i++)
        if (event_is_held(waits.events[i]))
            return true;
    return false;
}

bool held_is_needed(cl_command_queue queue, const struct command *command, struct wait_list waits)
{
    return must_wait(queue, command, waits, queue->held, queue->held_barriers);
}

bool held_is_doomed(struct wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++)
        if (waits.events[i]->status < 0)
            return true;
    return false;
}

static void visit_objects(struct held *held, void (*function)(void *))
{
    const struct command *command = &held->command;
    for (cl_uint i = 0; i < held->wait_count; i++)
        function(held->waits[i]);
    if (command_is_transfer(command)) {
        function(command->transfer.from.memory);
        function(command->transfer.to.memory);
    } else if (command_is_launch(command)) {
        arguments_visit(command->launch.kernel, held->arguments, function);
    }
    function(held->event);
}

cl_int held_add(const struct command *command, struct wait_list waits, cl_event event)
{
    AUTO_FREE struct held *held = calloc(1, sizeof *held + waits.count * sizeof(cl_event));
    if (!held)
        return CL_OUT_OF_HOST_MEMORY;
    held->command = *command;
    held->event = event;
    for (; held->wait_count < waits.count; held->wait_count++)
        held->waits[held->wait_count] = waits.events[held->wait_count];
    if (command_is_fill(command)) {
        size_t size = command_pattern_size(command, &command->transfer.to.memory->shape);
        held->command.transfer.host = memcpy(held->pattern, command->transfer.host, size);
    }
    if (command_is_launch(command)) {
        held->arguments = arguments_copy(command->launch.kernel);
        if (!held->arguments)
            return CL_OUT_OF_HOST_MEMORY;
        object_hold(command->launch.kernel);
    }
    visit_objects(held, object_hold);
    event->queue->held++;
    event->queue->held_barriers += is_barrier(command);
    list_append(&event->object.session->held, &TAKE(held)->link);
    return CL_SUCCESS;
}

/* `status` is an error if the command could not be sent. */
static void let_go(struct held *held, cl_int status)
{
    if (status != CL_SUCCESS && held->event->status == CL_QUEUED)
        event_finish(held->event, status);
    list_remove(&held->link);
    held->event->queue->held--;
    held->event->queue->held_barriers -= is_barrier(&held->command);
    visit_objects(held, object_drop);
    if (held->arguments) {
        arguments_free(held->command.launch.kernel, held->arguments);
        object_drop(held->command.launch.kernel);
    }
    free(held);
}

void held_release(struct remote_session *session)
{
    list_for_each (struct held, held, &session->held, link)
        held->event->queue->passed = held->event->queue->passed_barriers = 0;

    /* A command can only wait for earlier ones, so one pass is enough. */
    list_for_each (struct held, held, &session->held, link) {
        cl_command_queue queue = held->event->queue;
        struct wait_list waits = {held->wait_count, held->waits};
        if (held_is_doomed(waits)) {
            let_go(held, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        } else if (must_wait(queue, &held->command, waits, queue->passed, queue->passed_barriers)) {
            queue->passed++;
            queue->passed_barriers += is_barrier(&held->command);
        } else {
            struct submission submission = {queue->object.context, queue->server_queue,
                                            &held->command, held->arguments, .event = held->event};
            let_go(held, submit(&submission));
        }
    }
    session->stream.reads_flushed = true;
    stream_flush(session);
}

void held_fail_all(struct remote_session *session)
{
    list_for_each (struct held, held, &session->held, link)
        let_go(held, SESSION_LOST);
}
