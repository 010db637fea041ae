#include "preload/opencl/engine/failure.h"

#include <pthread.h>

#include "common/list.h"
#include "preload/opencl/place/store.h"
#include "preload/opencl/place/unstored.h"
#include "preload/opencl/state/job.h"

static void spoil(struct memory *root, struct range range, cl_int error, bool is_lost)
{
    struct spoilage *spoilage = &root->coherence.spoilage;
    spoilage->is_lost = is_lost || (spoilage->is_lost && spoilage->error);
    spoilage->error = error;
    spoilage->is_whole |= range_set_add(&spoilage->ranges, range) < 0;
}

static bool is_spoiled(const struct use *use)
{
    const struct spoilage *spoilage = &use->memory->root->coherence.spoilage;
    return spoilage->error &&
           (spoilage->is_whole || range_set_overlaps(&spoilage->ranges, use->range));
}

static void mend(const struct use *use)
{
    struct memory *root = use->memory->root;
    struct spoilage *spoilage = &root->coherence.spoilage;
    if (!spoilage->error)
        return;
    spoilage->is_whole &= range_size(use->range) < root->shape.size;
    range_set_remove(&spoilage->ranges, use->range);
    if (!spoilage->is_whole && spoilage->ranges.count == 0)
        spoilage->error = CL_SUCCESS;
}

/* A launch that was refused left its memory as it was, just as if the call had said so at once. */
static bool replaces(const struct use *use, bool is_new_attempt)
{
    return use->writes &&
           (use->exact || (is_new_attempt && !use->memory->root->coherence.spoilage.is_lost));
}

static cl_int admit_uses(struct store *store, const struct use *uses, size_t count,
                         bool is_new_attempt)
{
    for (const struct use *use = uses; use < uses + count; use++) {
        cl_int status = unstored_store(store, use->memory->root);
        if (status != CL_SUCCESS)
            return status;
        if (is_spoiled(use) && !replaces(use, is_new_attempt))
            return use->memory->root->coherence.spoilage.error;
    }
    for (const struct use *use = uses; use < uses + count; use++) {
        if (replaces(use, is_new_attempt))
            mend(use);
    }
    return CL_SUCCESS;
}

static cl_int admit_to_queue(struct queue *queue, unsigned failures_known)
{
    if (queue->late_error && failures_known == queue->context->failures)
        queue->late_error = CL_SUCCESS;
    return queue->late_error;
}

cl_int failure_admit(struct context *context, const struct job *job)
{
    if (!job->queue)
        return admit_uses(context->store, job->uses, job->use_count, false);
    cl_int status = admit_to_queue(job->queue, job->failures_known);
    if (status != CL_SUCCESS)
        return status;
    if (context->failures && job->hooks && job->hooks->awaits_failure &&
        job->hooks->awaits_failure(job))
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return admit_uses(context->store, job->uses, job->use_count,
                      job->kernel && job->failures_known == context->failures);
}

void failure_note(const struct job *job, cl_int error)
{
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        if (use->writes)
            spoil(use->memory->root, use->range, error, !job->queue);
    }
    if (job->queue) {
        job->queue->context->failures++;
        job->queue->late_error = error;
    }
}

void failure_lose(struct memory *root, struct range range, cl_int error)
{
    spoil(root, range, error, true);
}

void failure_note_everywhere(struct context *context, cl_int error)
{
    pthread_mutex_lock(&context->lock);
    context->failures++;
    list_for_each (struct queue, queue, &context->queues.all, link)
        queue->late_error = error;
    pthread_mutex_unlock(&context->lock);
}
