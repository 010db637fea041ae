#include "preload/opencl/layer/enqueue.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/list.h"
#include "common/macros.h"
#include "predictor/offload/scheduler.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/building.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/direct.h"
#include "preload/opencl/engine/mappings.h"
#include "preload/opencl/engine/placement.h"
#include "preload/opencl/layer/event.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/job.h"

/* ---- Our part in a job, whose `caller` is its event ---- */

static void end_event(const struct job *job, cl_int status, cl_event local)
{
    struct event *event = job->caller;
    if (local) {
        event_hand_over(event, local);
        return;
    }
    const uint64_t ours[] = {event->queued_ns, job->sent_ns, job->receipt.started_ns,
                             job->receipt.ended_ns};
    cl_ulong times[TIME_COUNT] = {0};
    if (job->queue->profiling && status == CL_COMPLETE)
        device_clock_convert(job->queue->context->local, ours, times);
    event_complete(event, status, times);
}

static void let_go(struct job *job)
{
    while (job->waits.count)
        event_let_go(job->waits.events[--job->waits.count]);
    free((void *)TAKE(job->waits.events));
    event_release(TAKE(job->caller));
}

static void end(struct job *job, cl_int status, cl_event local)
{
    if (job->caller)
        end_event(job, status, local);
    let_go(job);
}

static cl_int give_to_driver(struct job *job, cl_event *event)
{
    struct local_waits waits;
    cl_int status = local_waits_init(&waits, job->waits);
    if (status == CL_SUCCESS)
        status = local_enqueue(job, job->queue->object.handle, waits.list, event);
    local_waits_free(&waits);
    return status;
}

static bool awaits_failure(const struct job *job)
{
    return wait_list_has_failed(job->waits);
}

static const struct job_hooks hooks = {end, give_to_driver, awaits_failure};

/* ---- Holding it ---- */

static bool touches_held_work(const struct job *job)
{
    bool touches = job->queue->pending || job->follows_others;
    for (size_t i = 0; i < job->use_count; i++)
        touches |= job->uses[i].memory->root->pending || journal_names(job->uses[i].memory->root);
    return touches;
}

/* Returns why the job goes straight to the local driver, or REASON_NONE if it is to be held. */
static enum reason route(const struct call *call, struct wait_list waits, bool *timed)
{
    const struct job *job = call->job;
    struct context *context = job->queue->context;
    pthread_mutex_lock(&context->lock);
    enum reason obstacle = context_obstacle(context);
    bool is_busy = context->held.count > 0 ||
                   (context->is_offloading &&
                    (context->turn_taken || !list_empty(&context->journal.in_flight)));
    pthread_mutex_unlock(&context->lock);

    if (!obstacle)
        obstacle = call->obstacle;
    if (!obstacle && !is_busy && !touches_held_work(job))
        obstacle = job->kernel ? placement_route(job, timed)
                               : reason_from_scheduler(SCHEDULER_REASON_FOLLOWS_DATA);
    if (!obstacle && !wait_list_is_plain(waits, context))
        obstacle = REASON_UNUSUAL;
    return obstacle;
}

static bool keep_waits(struct job *job, struct wait_list waits)
{
    cl_event *events = waits.count ? calloc(waits.count, sizeof *events) : NULL;
    for (cl_uint i = 0; events && i < waits.count; i++)
        event_keep(events[i] = waits.events[i]);
    job->waits = (struct wait_list){events ? waits.count : 0, events};
    return events || !waits.count;
}

/* Takes over the job, which another thread may run and free at any moment; or returns why not. */
static enum reason hold(struct job *job, cl_command_type type, struct wait_list waits,
                        cl_event *event_out, uint64_t *follows)
{
    struct event *event = job->caller = event_out ? event_for_command(job->queue, type) : NULL;
    bool is_kept = keep_waits(job, waits) && (event || !event_out);
    *follows = local_queues_before(job);
    enum reason reason =
        is_kept ? batch_hold(job, event ? &event->sequence : NULL) : REASON_NO_MEMORY;
    if (reason) {
        let_go(job);
        event_release(event);
    } else if (event_out) {
        *event_out = (cl_event)event;
    }
    return reason;
}

/* ---- Going direct ---- */

static void prepare_strangers(const struct call *call)
{
    struct context *context = call->job->queue->context;
    if (call->stranger) {
        context_stay_local(call->stranger, REASON_UNUSUAL);
        batch_bring_home(call->stranger);
    }
    /* Other kernels may go through such an address, and to memory that they were not given. */
    if (call->job->kernel && call->job->kernel->habits & HABIT_ADDRESSES && !context->stay_local) {
        context_stay_local(context, REASON_ADDRESSES);
        batch_bring_home(context);
    }
}

/* An event of our own, for a job that failed at once or that the driver knows as another type. */
static cl_int stand_for(struct job *job, cl_command_type type, cl_int failure, cl_event *event)
{
    cl_event local = failure ? NULL : *event;
    if (!(job->caller = event_for_command(job->queue, type)))
        return failure;
    *event = job->caller;
    end_event(job, failure, local);
    event_release(TAKE(job->caller));
    return CL_SUCCESS;
}

static cl_int go_direct(struct job *job, cl_command_type type, enum reason reason, bool timed,
                        cl_event *event)
{
    /* A driver would accept a job behind failed work, and end it with the error. */
    cl_int inherited = direct_begin(job);
    if (inherited)
        return event ? stand_for(job, type, inherited, event) : CL_SUCCESS;

    struct timer timer = {0};
    job->timer = timed ? &timer : NULL;
    cl_int status = direct_run(job, reason, event);
    job->timer = NULL;
    direct_end(job->queue);
    job->must_stay = reason < REASON_SCHEDULER;
    if (status == CL_SUCCESS && (job->kernel || !job->must_stay))
        measure_add_direct(job->queue->context, job, timer.local);
    if (status == CL_SUCCESS && event && type != job->command.type)
        stand_for(job, type, CL_SUCCESS, event);
    return status;
}

cl_int enqueue_call(struct call call, cl_command_type type, struct wait_list waits, cl_event *event)
{
    struct job *job = call.job;
    if (!job) {
        call_free(&call);
        return CL_OUT_OF_HOST_MEMORY;
    }
    struct queue *queue = job->queue;
    job->hooks = &hooks;
    job->has_event = event;
    job->failures_known = queue->context->failures_told;
    job->follows_others = wait_list_is_pending(waits);
    if (job->kernel)
        building_resume(job->kernel);

    bool timed = false, blocking = job->command.blocking,
         is_write = command_is_write(&job->command);
    uint64_t follows = 0;
    enum reason reason = route(&call, waits, &timed);
    if (reason || (reason = hold(job, type, waits, event, &follows))) {
        prepare_strangers(&call);
        job->waits = waits;
        cl_int status = go_direct(job, type, reason, timed, event);
        call_free(&call);
        return blocking ? queue_after_wait(queue, status) : status;
    }

    batch_keep_pace(queue->context);
    if (!blocking || (is_write && batch_release_writer(queue, follows)))
        return CL_SUCCESS;
    batch_finish(queue);
    return queue_after_wait(queue, CL_SUCCESS);
}

static cl_int pass_on(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      cl_event *event)
{
    struct local_waits translated;
    cl_int status = local_waits_init(&translated, waits);
    if (status == CL_SUCCESS)
        status = command_enqueue(&local_driver, queue, command, translated.list, event);
    local_waits_free(&translated);
    return status;
}

static cl_int enqueue(cl_command_queue handle, const struct command *command,
                      struct wait_list waits, cl_event *event)
{
    AUTO_RELEASE struct queue *queue = queue_find(handle);
    if (!queue)
        return pass_on(handle, command, waits, event);

    /* Where a driver's maps show the memory itself, programs count on seeing it change. */
    struct call call = call_describe(queue, command);
    size_t count = 0;
    AUTO_FREE struct command *reads = call.job ? mappings_outdated_by(call.job, &count) : NULL;
    cl_int status = enqueue_call(call, command->type, waits, event);
    for (size_t i = 0; status == CL_SUCCESS && i < count; i++) {
        reads[i].blocking = command->blocking;
        enqueue_call(call_describe(queue, &reads[i]), reads[i].type,
                     (struct wait_list){event != NULL, event}, NULL);
    }
    return status;
}

void enqueue_intercept(cl_icd_dispatch *table)
{
    command_capture(table, enqueue);
}
