#include "preload/opencl/router/direct.h"

#include "preload/opencl/router/offload.h"
#include "preload/opencl/router/tally.h"

void direct_prepare_use(struct context *context, const struct use *use)
{
    struct memory *root = use->memory->root;
    if (journal_names(root))
        offload_settle(context, SETTLE_CHECKPOINT);
    if (use->writes)
        coherence_local_write(root, use->range);
    else if (use->is_input)
        coherence_local_input(root, use->range);
}

void direct_prepare(struct context *context, const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++)
        direct_prepare_use(context, &job->uses[i]);
    if (!list_empty(&context->journal.in_flight))
        offload_settle(context, SETTLE_RESULTS);
}

cl_int direct_run(struct job *job, struct wait_list waits, enum reason reason, cl_event *event)
{
    struct local_waits translated;
    cl_int status = local_waits_init(&translated, waits);
    if (status != CL_SUCCESS)
        return status;
    cl_event *timer = job->queue->timed ? job->timer : NULL;
    status =
        job_enqueue_local(job, job->queue->record.handle, translated.list, event ? event : timer);
    local_waits_free(&translated);
    if (status != CL_SUCCESS)
        return status;
    job->queue->unfinished = true;
    if (event && timer) {
        router.local.clRetainEvent(*event);
        *timer = *event;
    }
    if (job->kernel)
        tally_count(job->kernel->tally, SIDE_LOCAL, reason, 0);
    return CL_SUCCESS;
}

void direct_begin(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    context->passing++;
    pthread_mutex_unlock(&context->lock);
    context_end_turn(context);
}

void direct_end(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    if (--context->passing == 0)
        pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
}
