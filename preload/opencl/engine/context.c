#include "preload/opencl/engine/context.h"

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/engine/background.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/job.h"

void context_init(struct context *context, struct local *local, device_set devices)
{
    context->local = local;
    context->store = local ? &local->store : &host_store;
    servers_init(&context->servers, engine.pool, devices, context->store, local);
    measures_init(&context->measures);
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->changed, NULL);
    list_init(&context->held.jobs);
    list_init(&context->queues.all);
    journal_init(&context->journal, engine_journal_bounds(local != NULL));
    context->flight.checkpoint_ns = clock_now_ns();
}

void context_finish(struct context *context)
{
    background_stop(context);
    measures_free(context);
    stopwatches_free(&context->stopwatches);
    servers_free(&context->servers);
    journal_free(&context->journal);
    local_queues_free(&context->queues);
    pthread_cond_destroy(&context->changed);
    pthread_mutex_destroy(&context->lock);
}

void context_take_turn(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    while (context->turn_taken)
        pthread_cond_wait(&context->changed, &context->lock);
    context->turn_taken = true;
    pthread_mutex_unlock(&context->lock);
}

bool context_take_turn_for(struct queue *queue)
{
    struct context *context = queue->context;
    pthread_mutex_lock(&context->lock);
    context->turn_wanted++;
    if (queue->pending && context->is_awaiting) {
        pthread_mutex_unlock(&context->lock);
        servers_interrupt(&context->servers);
        pthread_mutex_lock(&context->lock);
    }
    while (queue->pending && context->turn_taken)
        pthread_cond_wait(&context->changed, &context->lock);
    context->turn_wanted--;
    bool is_needed = queue->pending;
    context->turn_taken |= is_needed;
    pthread_mutex_unlock(&context->lock);
    return is_needed;
}

void context_end_turn(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    context->turn_taken = false;
    pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
}

enum reason context_obstacle(const struct context *context)
{
    if (!context->local)
        return REASON_NONE;
    if (engine.stay_local)
        return engine.stay_local;
    if (context->stay_local)
        return context->stay_local;
    return context->unset_user_events ? REASON_USER_EVENT : REASON_NONE;
}

void context_stay_local(struct context *context, enum reason reason)
{
    enum reason none = REASON_NONE;
    atomic_compare_exchange_strong(&context->stay_local, &none, reason);
}

void context_end_job(struct job *job, cl_int status, cl_event local)
{
    job->hooks->end(job, status, local);
    job_set_placed(job);
    job->timer = NULL;

    struct context *context = job->queue->context;
    pthread_mutex_lock(&context->lock);
    context->held.visible_jobs -= job->visible;
    for (size_t i = 0; i < job->use_count; i++)
        job->uses[i].memory->root->pending--;
    if (--job->queue->pending == 0)
        pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
    object_release(TAKE(job->queue));
}
