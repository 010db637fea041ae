#include "preload/opencl/icd/waiting.h"

#include <stdlib.h>

#include "common/list.h"
#include "common/macros.h"
#include "preload/opencl/engine/background.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/event.h"
#include "preload/opencl/icd/memory.h"
#include "preload/opencl/icd/queue.h"

static bool is_barrier(const struct command *command)
{
    return command->type == CL_COMMAND_BARRIER;
}

/* `earlier` of the queue's commands before this one are waiting, `barriers` of them barriers. */
static bool must_wait(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      size_t earlier, size_t barriers)
{
    bool follows_all =
        !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
        (waits.count == 0 && (is_barrier(command) || command->type == CL_COMMAND_MARKER));
    if (follows_all ? earlier : barriers)
        return true;
    for (cl_uint i = 0; i < waits.count; i++) {
        if (icd_event_is_waiting(waits.events[i]))
            return true;
    }
    return false;
}

static bool is_doomed(struct wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++) {
        if (waits.events[i]->status < 0)
            return true;
    }
    return false;
}

bool waiting_is_clear(cl_command_queue queue, const struct command *command, struct wait_list waits)
{
    return !is_doomed(waits) &&
           !must_wait(queue, command, waits, queue->waiting, queue->waiting_barriers);
}

/* ---- The job's end. Its `caller` is its event ---- */

static bool is_observable(const struct job *job)
{
    return job->has_event || job_is_visible(job);
}

/* An object's destructor may free host memory that the job uses. */
static void visit_handles(const struct job *job, void (*function)(void *))
{
    for (size_t i = 0; i < job->use_count; i++)
        function(job->uses[i].memory->object.handle);
    if (job->kernel)
        function(job->command.launch.kernel);
    function(job->caller);
    function(icd_queue_of(job));
}

static void finish(struct job *job, cl_int status)
{
    cl_event event = job->caller;
    icd_queue_of(job)->handle.context->observable -= is_observable(job);
    if (event && event->profiled) {
        const uint64_t times[] = {0, job->sent_ns, job->receipt.started_ns, job->receipt.ended_ns};
        for (size_t i = TIME_SUBMITTED; i < TIME_COUNT; i++)
            event->times[i] = MAX(times[i], event->times[i - 1]);
    }
    if (event)
        icd_event_set_status(event, status);
    visit_handles(job, handle_drop);
}

static void end(struct job *job, cl_int status, UNUSED cl_event local)
{
    ICD_GUARD;
    cl_context context = icd_queue_of(job)->handle.context;
    if (!context->failure && !job->is_tentative)
        context->failure = status;
    finish(job, status);
}

static const struct job_hooks hooks = {.end = end};

static void fail(struct job *job, cl_int status)
{
    finish(job, status);
    job_free(job);
}

static void hand_on(struct job *job, struct wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++)
        job->follows_others |= waits.events[i]->status > CL_COMPLETE;
    cl_event event = job->caller;
    if (event)
        icd_event_set_status(event, CL_SUBMITTED);
    if (batch_hold(job, event ? &event->sequence : NULL) != REASON_NONE)
        fail(job, CL_OUT_OF_HOST_MEMORY);
}

cl_int waiting_submit(struct job *job, struct wait_list waits, cl_event event)
{
    cl_command_queue queue = icd_queue_of(job);
    bool doomed = is_doomed(waits),
         is_kept = !doomed && !waiting_is_clear(queue, &job->command, waits);
    cl_event *kept = is_kept ? calloc(waits.count + 1, sizeof *kept) : NULL;
    if ((is_kept && !kept) || background_start(job->queue->context) < 0) {
        free(kept);
        job_free(job);
        return CL_OUT_OF_HOST_MEMORY;
    }

    job->hooks = &hooks;
    job->caller = event;
    visit_handles(job, handle_hold);
    queue->handle.context->observable += is_observable(job);
    if (doomed) {
        fail(job, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    } else if (!is_kept) {
        hand_on(job, waits);
    } else {
        for (cl_uint i = 0; i < waits.count; i++)
            handle_hold(kept[i] = waits.events[i]);
        job->waits = (struct wait_list){waits.count, kept};
        queue->waiting++;
        queue->waiting_barriers += is_barrier(&job->command);
        list_append(&queue->handle.context->waiting, &job->link);
    }
    return CL_SUCCESS;
}

static void let_go(struct job *job, cl_int failure)
{
    struct wait_list waits = job->waits;
    job->waits = (struct wait_list){0};
    list_remove(&job->link);
    icd_queue_of(job)->waiting--;
    icd_queue_of(job)->waiting_barriers -= is_barrier(&job->command);
    if (failure)
        fail(job, failure);
    else
        hand_on(job, waits);
    for (cl_uint i = 0; i < waits.count; i++)
        handle_drop(waits.events[i]);
    free((void *)waits.events);
}

void waiting_release(cl_context context)
{
    handle_announce_change();
    if (list_empty(&context->waiting))
        return;
    list_for_each (struct job, job, &context->waiting, link)
        icd_queue_of(job)->passed = icd_queue_of(job)->passed_barriers = 0;

    /* A command can only wait for earlier ones, so one pass is enough. */
    list_for_each (struct job, job, &context->waiting, link) {
        cl_command_queue queue = icd_queue_of(job);
        if (icd_context_is_lost(context)) {
            let_go(job, ERROR_SERVER_LOST);
        } else if (is_doomed(job->waits)) {
            let_go(job, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        } else if (must_wait(queue, &job->command, job->waits, queue->passed,
                             queue->passed_barriers)) {
            queue->passed++;
            queue->passed_barriers += is_barrier(&job->command);
        } else {
            let_go(job, CL_SUCCESS);
        }
    }
    batch_flush(&context->engine, true);
}
