#include "preload/opencl/engine/batch.h"

#include <pthread.h>

#include "common/clock.h"
#include "common/list.h"
#include "common/macros.h"
#include "preload/opencl/engine/background.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/dispatch.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/offload.h"
#include "preload/opencl/engine/overtake.h"
#include "preload/opencl/engine/placement.h"
#include "preload/opencl/engine/recovery.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/state/job.h"

/* A batch ends at this size or age even if the program observes nothing. */
#define MOST_HELD 256
#define LONGEST_HOLD_NS (5 * NS_PER_MS)

/* Data is not copied for more blocking writes than this, but sent. */
#define MOST_HELD_BYTES (16 * MIB)

/* Results that nobody has asked for are collected after this long. Sooner would cost a round trip
 * that the program's own wait then repeats. */
#define LONGEST_FLIGHT_NS (100 * NS_PER_MS)

/* How often a context that uses a server looks whether it is draining or lost. */
#define WATCH_PERIOD_NS (250 * NS_PER_MS)
#define BUSY_PERIOD_NS (50 * NS_PER_MS)
#define MOST_LOOKS 4

/* Returns false if jobs have come after number `last`, and then leaves them all. What goes to a
 * server may stay buffered, so that it shares a packet with the wait for it. */
static bool run_held_up_to(struct context *context, uint64_t last)
{
    struct list jobs = LIST_INITIALIZER(jobs);
    pthread_mutex_lock(&context->lock);
    bool is_whole = context->held.sequence <= last;
    if (is_whole) {
        list_splice(&jobs, &context->held.jobs);
        context->held.count = context->held.bytes = 0;
        context->held.flush_wanted = false;
    }
    pthread_mutex_unlock(&context->lock);
    if (!list_empty(&jobs))
        dispatch_jobs(context, &jobs);
    return is_whole;
}

static void run_held(struct context *context)
{
    run_held_up_to(context, UINT64_MAX);
}

/* The same, but queues that can pass a launch do. It stops once `awaited`, which may be NULL, is
 * done. */
static void run_held_in_turn(struct context *context, const struct queue *awaited)
{
    for (unsigned looks = 0; looks < MOST_LOOKS; looks++) {
        uint64_t seen = context->held.sequence;
        bool has_waited = overtake_ahead(context, awaited);
        if ((awaited && !awaited->pending) || (!has_waited && run_held_up_to(context, seen)))
            return;
    }
    if (awaited)
        run_held(context);
    else
        background_call_by(context, 0);
}

void batch_make_way(struct context *context)
{
    run_held(context);
    if (!list_empty(&context->journal.in_flight))
        settle(context, SETTLE_RESULTS);
}

void batch_finish(struct queue *queue)
{
    batch_finish_up_to(queue, 0);
}

void batch_finish_up_to(struct queue *queue, uint64_t sequence)
{
    if (!context_take_turn_for(queue))
        return;
    run_held_in_turn(queue->context, queue);
    if (queue->pending && !(sequence && settle_up_to(queue->context, sequence)))
        settle(queue->context, SETTLE_RESULTS);
    context_end_turn(queue->context);
}

void batch_bring_home(struct context *context)
{
    context_take_turn(context);
    run_held(context);
    settle(context, SETTLE_CHECKPOINT);
    context_end_turn(context);
}

void batch_tidy(struct context *context)
{
    context_take_turn(context);
    run_held(context);
    settle(context, SETTLE_RESULTS);
    block_pool_empty(&context->journal.blocks);
    context_end_turn(context);
    measure_end_direct(context);
}

enum reason batch_hold(struct job *job, uint64_t *sequence)
{
    struct context *context = job->queue->context;
    struct held_jobs *held = &context->held;
    if (background_start(context) < 0)
        return REASON_NO_MEMORY;
    bool visible = job_is_visible(job);

    pthread_mutex_lock(&context->lock);
    enum reason obstacle = context_obstacle(context);
    uint64_t since_ns = 0;
    if (!obstacle) {
        list_append(&held->jobs, &job->link);
        held->sequence++;
        job->sequence = held->sequence;
        if (sequence)
            *sequence = held->sequence;
        job->visible = visible;
        held->visible_jobs += visible;
        job->queue->pending++;
        for (size_t i = 0; i < job->use_count; i++)
            job->uses[i].memory->root->pending++;
        if (++held->count == 1)
            since_ns = held->since_ns = clock_now_ns();
    }
    pthread_mutex_unlock(&context->lock);

    if (since_ns)
        background_call_by(context, since_ns + LONGEST_HOLD_NS);
    return obstacle;
}

void batch_place(struct context *context)
{
    context_take_turn(context);
    run_held(context);
    offload_flush(context);
    context_end_turn(context);
}

void batch_keep_pace(struct context *context)
{
    if (context->held.count >= MOST_HELD)
        batch_place(context);
}

/* When a blocking write returns, the program may reuse the memory of every write before it too.
 * Needs the turn and the lock. */
static bool copy_held_writes(struct context *context)
{
    struct held_jobs *held = &context->held;
    list_for_each (struct job, job, &held->jobs, link) {
        if (!command_is_write(&job->command) || job->copy)
            continue;
        size_t size = box_bytes(&job->host);
        if (held->bytes > MOST_HELD_BYTES ||
            context->journal.bytes + held->bytes + size > engine.journal_bytes ||
            journal_copy_data(&context->journal, job) < 0)
            return false;
        held->bytes += size;
        job->command.blocking = true; /* should it run locally, the copy is freed after the call */
    }
    return true;
}

/* Needs the lock. */
static void promise(struct queue *writer)
{
    struct context *context = writer->context;
    bool follows_others = false;
    list_for_each (struct job, job, &context->held.jobs, link)
        follows_others |= job->follows_others;
    list_for_each (struct job, job, &context->journal.in_flight, link)
        follows_others |= job->follows_others;
    list_for_each (struct queue, queue, &context->queues.all, link) {
        if (queue == writer || follows_others)
            queue->promised = context->held.sequence;
    }
}

/* Where it will run is still open, so it keeps its data until the batch is placed. */
static bool release_to_batch(struct queue *queue, uint64_t follows)
{
    struct context *context = queue->context;
    struct held_jobs *held = &context->held;
    pthread_mutex_lock(&context->lock);
    /* With a job still held, nothing behind a user event has reached the local driver. */
    bool released = held->count > 0 && held->visible_jobs == 0;
    pthread_mutex_unlock(&context->lock);
    if (!released || !offload_return_memory(context))
        return false;

    local_queues_finish(context, follows);
    pthread_mutex_lock(&context->lock);
    released = held->visible_jobs == 0 && copy_held_writes(context);
    if (released)
        promise(queue);
    pthread_mutex_unlock(&context->lock);
    return released;
}

/* The front has judged what the program could tell, and the server works while we copy. */
static bool release_to_server(struct context *context)
{
    run_held(context);
    if (!offload_return_memory(context))
        settle(context, SETTLE_CHECKPOINT);
    return true;
}

bool batch_release_writer(struct queue *queue, uint64_t follows)
{
    struct context *context = queue->context;
    if (!context_take_turn_for(queue))
        return false;
    overtake_now(context);
    bool released = queue->pending && (context->local ? release_to_batch(queue, follows)
                                                      : release_to_server(context));
    context_end_turn(context);
    if (!released)
        batch_finish(queue);
    return released;
}

void batch_flush(struct context *context, bool results)
{
    struct held_jobs *held = &context->held;
    pthread_mutex_lock(&context->lock);
    bool is_flush = held->count > 0 && !held->flush_wanted, is_awaiting = context->is_awaiting;
    bool is_news = is_flush || (results && !held->results_wanted);
    held->flush_wanted = held->count > 0;
    held->results_wanted |= results;
    pthread_mutex_unlock(&context->lock);
    if (is_flush && is_awaiting)
        servers_interrupt(&context->servers);
    if (is_news)
        background_call_by(context, 0);
}

/* Needs the turn. */
static uint64_t tend_journal(struct context *context, bool results, uint64_t now)
{
    struct journal *journal = &context->journal;
    uint64_t due = list_empty(&journal->in_flight)
                       ? 0
                       : MAX(job_first(&journal->in_flight)->sent_ns, context->flight.landed_ns) +
                             LONGEST_FLIGHT_NS;
    if (!results && now >= due && due && !settle_watch(context))
        return now + LONGEST_HOLD_NS;
    if (results || now >= due) {
        settle(context, SETTLE_RESULTS);
        due = UINT64_MAX;
    }
    return recovery_leave_departing(context) ? MIN(due, now + WATCH_PERIOD_NS) : due;
}

uint64_t batch_tend(struct context *context)
{
    struct held_jobs *held = &context->held;
    uint64_t now = clock_now_ns();
    pthread_mutex_lock(&context->lock);
    uint64_t hold_ends = held->count > 0 ? held->since_ns + LONGEST_HOLD_NS : UINT64_MAX;
    bool results = TAKE(held->results_wanted),
         place = results || held->flush_wanted || now >= hold_ends;
    bool busy = context->turn_taken;
    pthread_mutex_unlock(&context->lock);

    /* The driver may be half torn down; only an exit handler that asks for results gets more from
     * it. */
    if (engine.exiting && !results)
        return UINT64_MAX;
    uint64_t next =
        context->local && placement_prepare(context) ? now + BUSY_PERIOD_NS : UINT64_MAX;
    if (!place)
        next = MIN(next, hold_ends);
    if (!place && busy)
        return MIN(next, now + BUSY_PERIOD_NS);

    context_take_turn(context);
    if (place) {
        run_held_in_turn(context, NULL);
        offload_flush(context);
    }
    uint64_t journal_due = tend_journal(context, results, clock_now_ns());
    context_end_turn(context);
    return MIN(next, journal_due);
}
