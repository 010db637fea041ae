#include "preload/opencl/engine/dispatch.h"

#include "common/list.h"
#include "preload/opencl/engine/blame.h"
#include "preload/opencl/engine/deadline.h"
#include "preload/opencl/engine/direct.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/offload.h"
#include "preload/opencl/engine/placement.h"
#include "preload/opencl/engine/reconnect.h"
#include "preload/opencl/engine/recovery.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/engine/verify.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

static enum reason send_job(struct context *context, struct job *job)
{
    uint64_t began_ns = measure_begin_spending(context);
    enum reason refusal = offload_send(context, job);
    measure_end_spending(context, began_ns);
    return refusal;
}

/* Whether the rest of the batch was priced without a return that will recur. */
static bool is_misfit(const struct job *job, enum reason refusal)
{
    return scheduling_policy() == SCHEDULER_POLICY_AUTO && job->kernel &&
           !job->kernel->history->banned && refusal != REASON_FAILOVER &&
           refusal != REASON_FAILED && refusal != REASON_NO_MEMORY;
}

/* Returns false if some of the jobs had to run locally after all. Those that a lost server leaves
 * unsent, or that need a new placement, stay in the list. */
static bool run_remotely(struct context *context, struct list *jobs,
                         const struct placement *placement)
{
    bool as_planned = true;
    uint64_t finished = 0;
    offload_begin(context, placement->server);
    deadline_extend(context, placement->patience_seconds);
    do {
        struct job *job = job_first(jobs);
        uint64_t before = local_queues_before(job);
        if (before & ~finished)
            local_queues_finish(context, before);
        finished |= before;

        double local_seconds = job->local_seconds;
        placement->observation->last_job = MAX(placement->observation->last_job, job->sequence);
        enum reason refusal = send_job(context, job);
        placement->observation->spared_seconds += refusal ? 0 : local_seconds;
        as_planned &= !refusal && context->flight.server;
        if (!as_planned)
            placement_untime(jobs);
        if (refusal) {
            bool is_news = is_misfit(job, refusal);
            if (is_news)
                blame_misfit(job->kernel->history, refusal);
            direct_prepare(context, job);
            direct_run_held(job, refusal);
            local_queues_flush(context);
            finished = 0;
            if (is_news)
                break;
        }
        if (refusal || list_empty(&context->journal.in_flight))
            deadline_extend(context, placement->patience_seconds);
    } while (!list_empty(jobs) && context->flight.server);
    return as_planned;
}

static void run_locally(struct context *context, struct list *jobs,
                        const struct placement *placement)
{
    bool blocks = placement->last->command.blocking && command_is_read(&placement->last->command);
    uint64_t used = 0;
    for (bool last = false; !last;) {
        struct job *job = job_first(jobs);
        last = job == placement->last;
        used |= job->queue->bit;
        direct_prepare(context, job);
        direct_run_held(job, job->reason);
    }
    local_queues_flush(context);

    bool waits = !list_empty(jobs);
    if (waits)
        local_queues_finish(context, used);
    measure_add_local(context, placement->observation, waits || blocks);
}

static void place_and_run(struct context *context, struct list *jobs)
{
    recovery_leave_departing(context);
    struct placement placement = placement_decide(context, jobs);
    if (placement.server)
        measure_add_remote(context, placement.observation, run_remotely(context, jobs, &placement));
    else
        run_locally(context, jobs, &placement);
}

/* There is no other place, so a job that the server cannot take fails. */
static void run_on_server_devices(struct context *context, struct job *job)
{
    job->reason = REASON_SERVER_DEVICES;
    enum reason refusal = REASON_FAILOVER;
    while (refusal == REASON_FAILOVER && reconnect(context))
        refusal = send_job(context, job);
    if (!refusal)
        return;

    cl_int error = refusal == REASON_FAILOVER ? ERROR_SERVER_LOST
                   : refusal == REASON_FAILED ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                   : job->receipt.failure     ? job->receipt.failure
                                              : CL_OUT_OF_RESOURCES;
    for (const struct use *use = job->uses; !job->is_tentative && use < job->uses + job->use_count;
         use++) {
        if (use->writes)
            failure_lose(use->memory->root, use->range, error);
    }
    if (refusal != REASON_FAILOVER && refusal != REASON_FAILED && !job->is_tentative)
        context->devices.complain(context, reason_words(refusal));
    context_end_job(job, error, NULL);
    journal_free_job(&context->journal, job);
}

void dispatch_jobs(struct context *context, struct list *jobs)
{
    if (!context->local)
        leftovers_set_aside(context);
    while (!list_empty(jobs)) {
        if (context->local && engine.verifies)
            verify_run(context, job_first(jobs));
        else if (context->local)
            place_and_run(context, jobs);
        else
            run_on_server_devices(context, job_first(jobs));
    }

    /* A program that never waits may still be making and releasing large objects. */
    struct journal *journal = &context->journal;
    if (context->local && journal_is_full(journal, journal_debt(journal).retained))
        settle(context, SETTLE_CHECKPOINT);
}
