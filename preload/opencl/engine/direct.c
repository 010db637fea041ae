#include "preload/opencl/engine/direct.h"

#include <pthread.h>

#include "common/list.h"
#include "common/log.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/detach.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/upload.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

void direct_note_uses(const struct job *job)
{
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        if (use->writes)
            coherence_local_write(root, use->range);
        else if (use->is_input)
            coherence_local_input(root, use->range);
        root->local_queues |= job->queue->bit;
        if (job->command.type == CL_COMMAND_WRITE_BUFFER && use->exact &&
            range_size(use->range) == root->shape.size)
            upload_note_contents(root, job->command.transfer.host);
    }
}

void direct_prepare(struct context *context, const struct job *job)
{
    detach_for(context, job);
    if (!list_empty(&context->journal.in_flight))
        settle(context, SETTLE_RESULTS);
    direct_note_uses(job);
}

cl_int direct_run(struct job *job, enum reason reason, cl_event *event)
{
    struct history *history = job->kernel ? job->kernel->history : NULL;
    bool is_timed = job->queue->timed && job->timer;
    unsigned weight = history && job->queue->timed ? history_sample(history, SIDE_LOCAL) : 0;
    cl_event own = NULL;
    cl_int status = job->hooks->enqueue(job, event ? event : is_timed || weight ? &own : NULL);
    if (status != CL_SUCCESS)
        return status;
    job->queue->unfinished = true;
    if (is_timed)
        local_driver.clRetainEvent(job->timer->local = event ? *event : own);
    if (weight)
        stopwatch_add(job->queue->context, event ? *event : own, history, weight);
    if (own)
        local_driver.clReleaseEvent(own);
    if (history)
        history_count(history, SIDE_LOCAL, reason, 0);
    return CL_SUCCESS;
}

/* The program has been told that the job was accepted, so a refusal can only come late. */
void direct_run_held(struct job *job, enum reason reason)
{
    struct context *context = job->queue->context;
    /* The program flushed the queues of the events that it waits for, but their jobs were held. */
    if (job->waits.count)
        local_queues_flush(context);

    cl_event local = NULL;
    cl_int inherited = failure_admit(context, job);
    cl_int status = inherited ? inherited : direct_run(job, reason, job->has_event ? &local : NULL);
    if (status != CL_SUCCESS) {
        if (!inherited)
            log_warn("the local driver refused a command that looked valid, with error %d", status);
        failure_note(job, status);
    }
    context_end_job(job, status, status == CL_SUCCESS ? local : NULL);
    journal_free_job(&context->journal, job);
}

/* Whether the turn's holder can have no business with the job, or with its memory. Needs the lock.
 */
static bool is_apart(const struct context *context, const struct job *job)
{
    /* Behind a user event it could keep the turn's holder waiting for the program. */
    bool is_idle =
        !context->turn_taken && context->held.count == 0 && list_empty(&context->journal.in_flight);
    if ((context_obstacle(context) && !is_idle) || job->queue->pending || job->follows_others ||
        context->failures)
        return false;
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *root = job->uses[i].memory->root;
        if (root->pending || journal_names(root) || (memory_is_lent(root) && !is_idle) ||
            failure_concerns(root))
            return false;
    }
    return true;
}

static bool try_to_pass(struct job *job)
{
    struct context *context = job->queue->context;
    pthread_mutex_lock(&context->lock);
    bool passes = is_apart(context, job);
    if (passes) {
        direct_note_uses(job);
        job->queue->passing++;
    }
    pthread_mutex_unlock(&context->lock);
    return passes;
}

cl_int direct_begin(struct job *job)
{
    struct context *context = job->queue->context;
    if (try_to_pass(job))
        return CL_SUCCESS;
    if (job->queue->pending) {
        batch_finish(job->queue);
        if (try_to_pass(job))
            return CL_SUCCESS;
    }

    /* Pending, so that no other thread passes with the same memory meanwhile. */
    context_take_turn(context);
    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; i < job->use_count; i++)
        job->uses[i].memory->root->pending++;
    pthread_mutex_unlock(&context->lock);
    batch_make_way(context);
    direct_prepare(context, job);
    cl_int inherited = job->cannot_fail ? CL_SUCCESS : failure_admit(context, job);
    if (inherited && job->hooks)
        failure_note(job, inherited);

    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; i < job->use_count; i++)
        job->uses[i].memory->root->pending--;
    job->queue->passing += !inherited;
    pthread_mutex_unlock(&context->lock);
    context_end_turn(context);
    return inherited;
}

void direct_end(struct queue *queue)
{
    struct context *context = queue->context;
    pthread_mutex_lock(&context->lock);
    if (--queue->passing == 0)
        pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
}
