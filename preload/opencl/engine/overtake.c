#include "preload/opencl/engine/overtake.h"

#include <pthread.h>

#include "common/list.h"
#include "common/macros.h"
#include "preload/opencl/engine/direct.h"
#include "preload/opencl/engine/dispatch.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/placement.h"
#include "preload/opencl/engine/recovery.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/place/store.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* Quick launches leave a pipeline of several queues as it is. */
#define LEAST_FLIGHT_NS (5 * NS_PER_MS)

/* Waiting ahead costs a round trip, so it stops after this many launches that were soon over. */
#define MOST_SHORT_FLIGHTS 3

/* Larger writes are better sent while the server computes. */
#define MOST_WAITING_BYTES MIB

/* The functions from here to take_apart() need the lock. */
static bool is_apart(const struct held_jobs *held, const struct queue *queue)
{
    size_t count = 0;
    list_for_each (struct job, job, &held->jobs, link) {
        if (job->queue != queue)
            continue;
        if (job->follows_others)
            return false;
        count++;
        for (size_t i = 0; i < job->use_count; i++)
            job->uses[i].memory->root->coherence.own_uses = 0;
    }
    if (count == 0 || count != queue->pending)
        return false;

    list_for_each (struct job, job, &held->jobs, link) {
        for (size_t i = 0; job->queue == queue && i < job->use_count; i++)
            job->uses[i].memory->root->coherence.own_uses++;
    }
    list_for_each (struct job, job, &held->jobs, link) {
        for (size_t i = 0; job->queue == queue && i < job->use_count; i++) {
            const struct memory *root = job->uses[i].memory->root;
            if (root->coherence.own_uses != root->pending)
                return false;
        }
    }
    return true;
}

/* Returns the first queue after `passed` others whose jobs are apart, or NULL. */
static struct queue *find_apart(struct context *context, size_t passed)
{
    list_for_each (struct queue, queue, &context->queues.all, link) {
        if (queue->pending && is_apart(&context->held, queue) && passed-- == 0)
            return queue;
    }
    return NULL;
}

static void take_apart(struct held_jobs *held, const struct queue *queue, struct list *jobs)
{
    list_for_each (struct job, job, &held->jobs, link) {
        if (job->queue != queue)
            continue;
        list_remove(&job->link);
        list_append(jobs, &job->link);
    }
}

static bool suits_store(struct context *context, const struct job *job)
{
    if (!job_moves_host_data(job))
        return !job->kernel && !command_is_transfer(&job->command);
    struct memory *root = job->uses[0].memory->root;
    if (failure_concerns(root))
        return false;
    if (command_is_read(&job->command))
        return !coherence_has_changed(&root->coherence, job->uses[0].range);
    return !journal_names(root) && context->store->reserve(root);
}

/* How long the jobs should wait for the server before they run here, or UINT64_MAX. */
static uint64_t patience_ns(struct context *context, const struct list *jobs)
{
    double seconds = 0;
    bool may_gain = false, is_named = false;
    list_for_each (struct job, job, jobs, link) {
        if (!context->local && !suits_store(context, job))
            return UINT64_MAX;
        is_named |= journal_names_any(job);
        if (job->kernel && !placement_route(job, &(bool){false})) {
            may_gain = true;
            seconds += job->kernel->history->local_seconds;
        }
    }

    struct journal *journal = &context->journal;
    if (context->local && is_named) {
        size_t count = journal_plan_split(journal, jobs);
        if (count == SIZE_MAX || journal->lends_memory)
            return UINT64_MAX;
        may_gain = true;
        seconds += journal->replay_seconds * (double)count / (double)journal->job_count;
    }
    return may_gain ? MAX(OVERTAKE_PATIENCE_NS, (uint64_t)(seconds * (double)NS_PER_S))
                    : LEAST_FLIGHT_NS;
}

static void run_in_store(struct context *context, struct job *job)
{
    job->sent_ns = job->receipt.started_ns = clock_now_ns();
    direct_note_uses(job);
    cl_int status =
        job_moves_host_data(job) ? context->store->transfer(context->store, job) : CL_SUCCESS;
    job->receipt.ended_ns = clock_now_ns();
    context_end_job(job, status, NULL);
    journal_free_job(&context->journal, job);
}

static void run_locally(struct context *context, struct list *jobs)
{
    struct journal part;
    journal_init(&part, context->journal.bounds);
    if (journal_plan_split(&context->journal, jobs) > 0) {
        journal_split(&context->journal, &part);
        recovery_redo_part(context, &part);
    }
    list_for_each (struct job, job, jobs, link) {
        direct_note_uses(job);
        direct_run_held(job, REASON_SERVER_BUSY);
    }
    local_queues_flush(context);
}

/* Returns whether any queue may yet pass. `awaited` may be NULL. */
static bool overtake(struct context *context, const struct queue *awaited)
{
    struct held_jobs *held = &context->held;
    bool may_pass = false;
    for (size_t passed = 0; context->flight.launched_ns;) {
        struct list jobs = LIST_INITIALIZER(jobs);
        pthread_mutex_lock(&context->lock);
        struct queue *queue = find_apart(context, passed);
        if (queue)
            take_apart(held, queue, &jobs);
        pthread_mutex_unlock(&context->lock);
        if (!queue)
            break;

        size_t count = 0, bytes = 0;
        list_for_each (struct job, job, &jobs, link) {
            count++;
            bytes += command_is_write(&job->command) ? box_bytes(&job->host) : 0;
        }
        uint64_t patience = patience_ns(context, &jobs);
        if (clock_now_ns() - context->flight.launched_ns < patience) {
            may_pass |= patience != UINT64_MAX && (queue == awaited || bytes < MOST_WAITING_BYTES);
            pthread_mutex_lock(&context->lock);
            list_splice(&jobs, &held->jobs);
            list_splice(&held->jobs, &jobs);
            pthread_mutex_unlock(&context->lock);
            passed++;
            continue;
        }

        held->count -= count;
        if (context->local) {
            run_locally(context, &jobs);
        } else {
            list_for_each (struct job, job, &jobs, link)
                run_in_store(context, job);
        }
    }
    return may_pass;
}

void overtake_now(struct context *context)
{
    overtake(context, NULL);
}

/* Queues that were given work together need not share its fate: the first launch goes ahead. */
static void send_first_launch(struct context *context)
{
    struct held_jobs *held = &context->held;
    struct list first = LIST_INITIALIZER(first), behind = LIST_INITIALIZER(behind);
    const struct queue *leader = NULL;
    pthread_mutex_lock(&context->lock);
    bool has_followers = false; /* which must not get ahead of what they wait for */
    list_for_each (struct job, job, &held->jobs, link) {
        leader = leader || !job->kernel ? leader : job->queue;
        has_followers |= job->follows_others;
    }
    list_for_each (struct queue, queue, &context->queues.all, link) {
        if (leader && !has_followers && queue != leader && queue->pending && is_apart(held, queue))
            take_apart(held, queue, &behind);
    }
    if (!list_empty(&behind)) {
        list_splice(&first, &held->jobs);
        list_splice(&held->jobs, &behind);
    }
    list_for_each (struct job, job, &first, link)
        held->count--;
    pthread_mutex_unlock(&context->lock);
    if (!list_empty(&first))
        dispatch_jobs(context, &first);
}

bool overtake_ahead(struct context *context, const struct queue *queue)
{
    struct flight *flight = &context->flight;
    bool expects_short = flight->short_flights >= MOST_SHORT_FLIGHTS;
    if (!flight->launched_ns && !expects_short)
        send_first_launch(context);
    if (!overtake(context, queue) ||
        (expects_short && clock_now_ns() - flight->launched_ns < OVERTAKE_PATIENCE_NS) ||
        settle_await(context, queue) == ENDING_NOT_YET)
        return false;
    flight->short_flights++;
    settle(context, SETTLE_RESULTS);
    return true;
}
