#include "preload/opencl/router/enqueue.h"

#include "preload/opencl/router/batch.h"
#include "preload/opencl/router/direct.h"
#include "preload/opencl/router/failure.h"
#include "preload/opencl/router/placement.h"

/* Returns why the job goes straight to the local driver, or REASON_NONE if it is to be held. */
static enum reason route(struct context *context, struct job *job, struct wait_list waits,
                         bool *timed)
{
    pthread_mutex_lock(&context->lock);
    enum reason obstacle = context_obstacle(context);
    const struct journal *journal = &context->journal;
    bool follows_others = !obstacle && (context->turn_taken || context->held_count > 0 ||
                                        !list_empty(&journal->in_flight) || journal_names_any(job));
    pthread_mutex_unlock(&context->lock);

    if (!obstacle)
        obstacle = job->obstacle;
    if (!obstacle && !follows_others)
        obstacle = job->kernel ? placement_route(job, timed)
                               : reason_from_scheduler(SCHEDULER_REASON_FOLLOWS_DATA);
    if (!obstacle && !wait_list_is_plain(waits, context))
        obstacle = REASON_UNUSUAL;
    return obstacle;
}

/* Accepts the job, as a driver would, and ends it with the error. Ends the turn. */
static cl_int fail(struct job *job, cl_int error, cl_event *event)
{
    struct context *context = job->queue->context;
    bool is_kept = job_keep(job, (struct wait_list){0}, event) == 0;
    failure_note(job, error);
    job_complete(job, error);
    context_end_turn(context);
    return is_kept ? CL_SUCCESS : error;
}

static cl_int go_direct(struct job *job, struct wait_list waits, enum reason reason, bool timed,
                        cl_event *event)
{
    struct context *context = job->queue->context;
    if (job->stranger) {
        context_stay_local(job->stranger, REASON_UNUSUAL);
        batch_bring_home(job->stranger);
    }
    /* Other kernels may go through such an address, and to memory that they were not given. */
    if (job->kernel && job->kernel->habits & HABIT_ADDRESSES && !context->stay_local) {
        context_stay_local(context, REASON_ADDRESSES);
        batch_bring_home(context);
    }
    cl_event timer = NULL;
    job->timer = timed ? &timer : NULL;

    context_take_turn(context);
    batch_make_way(context);
    direct_prepare(context, job);
    cl_int inherited = failure_admit(job);
    if (inherited)
        return fail(job, inherited, event);
    direct_begin(context);
    cl_int status = direct_run(job, waits, reason, event);
    direct_end(context);

    if (status == CL_SUCCESS && reason >= REASON_SCHEDULER)
        measure_add_direct(context, job, timer);
    return status;
}

/* The job has not been held after all, so its event has never been seen. */
static void take_back_event(struct job *job)
{
    event_release(job->event);
    event_release(TAKE(job->event));
}

static cl_int submit(struct queue *queue, struct job *job, struct wait_list waits, cl_event *event)
{
    struct context *context = queue->context;
    bool timed = false, blocking = job->command.blocking,
         is_write = command_is_write(&job->command);
    if (job->kernel && job->kernel->build)
        build_resume(job->kernel->build);
    enum reason reason = route(context, job, waits, &timed);
    if (!reason) {
        /* Once it is held, another thread may run it and free it at any moment. */
        cl_event handle = NULL;
        reason = job_keep(job, waits, event ? &handle : NULL) < 0 ? REASON_NO_MEMORY
                                                                  : batch_hold(context, job);
        if (reason)
            take_back_event(job);
        else if (event)
            *event = handle;
    }
    if (reason) {
        cl_int status = go_direct(job, waits, reason, timed, event);
        job_free(job);
        return blocking ? queue_after_wait(queue, status) : status;
    }
    if (!blocking || (is_write && batch_release_writer(context)))
        return CL_SUCCESS;
    batch_finish(context);
    return queue_after_wait(queue, CL_SUCCESS);
}

static cl_int pass_on(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      cl_event *event)
{
    struct local_waits translated;
    cl_int status = local_waits_init(&translated, waits);
    if (status != CL_SUCCESS)
        return status;
    status = command_enqueue(&router.local, queue, command, translated.list, event);
    local_waits_free(&translated);
    return status;
}

static cl_int enqueue(cl_command_queue handle, const struct command *command,
                      struct wait_list waits, cl_event *event)
{
    AUTO_RELEASE struct queue *queue = queue_find(handle);
    if (!queue)
        return pass_on(handle, command, waits, event);
    struct job *job = job_create(queue, command);
    return job ? submit(queue, job, waits, event) : CL_OUT_OF_HOST_MEMORY;
}

void enqueue_intercept(cl_icd_dispatch *table)
{
    command_capture(table, enqueue);
}
