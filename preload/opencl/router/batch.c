#include "preload/opencl/router/batch.h"

#include "common/clock.h"
#include "common/log.h"
#include "preload/opencl/router/direct.h"
#include "preload/opencl/router/failure.h"
#include "preload/opencl/router/offload.h"
#include "preload/opencl/router/pacer.h"
#include "preload/opencl/router/placement.h"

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

static struct job *first_job(const struct list *jobs)
{
    return CONTAINER_OF(jobs->next, struct job, link);
}

/* Frees the job. The program has been told that it was accepted, so a refusal can only come late.
 */
static void run_locally(struct context *context, struct job *job, enum reason reason)
{
    direct_prepare(context, job);
    /* The program flushed the queues of the events that it waits for, but their jobs were held. */
    if (job->wait_count)
        queue_flush_all(context);
    cl_event local = NULL;
    cl_int inherited = failure_admit(job);
    cl_int status = inherited ? inherited
                              : direct_run(job, (struct wait_list){job->wait_count, job->waits},
                                           reason, job->event ? &local : NULL);
    if (status != CL_SUCCESS) {
        if (!inherited)
            log_warn("the local driver refused a command that looked valid, with error %d", status);
        failure_note(job, status);
        job_complete(job, status);
    } else if (job->event) {
        event_hand_over(job->event, local);
    }
    journal_free_job(&context->journal, job);
}

/* Returns false if some of the jobs had to run locally after all. Those that a lost server leaves
 * unsent stay in the list. */
static bool run_remotely(struct context *context, struct list *jobs, struct mirror *mirror)
{
    bool as_planned = true, local_idle = false;
    offload_begin(context, mirror);
    do {
        if (!local_idle)
            queue_finish_all(context);
        struct job *job = first_job(jobs);
        enum reason refusal = offload_send(context, job);
        local_idle = !refusal;
        as_planned &= !refusal && context->journal.mirror;
        if (!as_planned)
            placement_untime(jobs);
        if (refusal) {
            run_locally(context, job, refusal);
            queue_flush_all(context);
        }
    } while (!list_empty(jobs) && context->journal.mirror);
    return as_planned;
}

static void run_part(struct context *context, struct list *jobs)
{
    offload_leave_departing(context);
    struct placement placement = placement_decide(context, jobs);
    if (placement.mirror) {
        bool as_planned = run_remotely(context, jobs, placement.mirror);
        measure_add_remote(context, placement.observation, as_planned);
        return;
    }
    bool blocks = placement.last->command.blocking && command_is_read(&placement.last->command);
    for (bool last = false; !last;) {
        struct job *job = first_job(jobs);
        last = job == placement.last;
        run_locally(context, job, job->reason);
    }
    queue_flush_all(context);
    bool waits = !list_empty(jobs);
    if (waits)
        queue_finish_all(context);
    measure_add_local(context, placement.observation, waits || blocks);
}

/* What goes to a server may stay buffered, so that it shares a packet with the wait for it. */
static void run_held(struct context *context)
{
    struct list jobs = LIST_INITIALIZER(jobs);
    pthread_mutex_lock(&context->lock);
    list_splice(&jobs, &context->held);
    context->held_count = context->held_bytes = 0;
    context->flush_wanted = false;
    pthread_mutex_unlock(&context->lock);
    if (list_empty(&jobs))
        return;
    while (!list_empty(&jobs))
        run_part(context, &jobs);

    /* A program that never waits may still be making and releasing large objects. */
    struct journal *journal = &context->journal;
    if (journal_is_full(journal, journal_debt(journal).retained))
        offload_settle(context, SETTLE_CHECKPOINT);
}

void batch_make_way(struct context *context)
{
    run_held(context);
    if (!list_empty(&context->journal.in_flight))
        offload_settle(context, SETTLE_RESULTS);
}

void batch_finish(struct context *context)
{
    context_take_turn(context);
    batch_make_way(context);
    context_end_turn(context);
}

void batch_bring_home(struct context *context)
{
    context_take_turn(context);
    run_held(context);
    offload_settle(context, SETTLE_CHECKPOINT);
    context_end_turn(context);
}

void batch_tidy(struct context *context)
{
    context_take_turn(context);
    run_held(context);
    offload_settle(context, SETTLE_RESULTS);
    journal_drop_spares(&context->journal);
    context_end_turn(context);
    measure_end_direct(context);
}

enum reason batch_hold(struct context *context, struct job *job)
{
    if (pacer_start(context) < 0)
        return REASON_NO_MEMORY;
    bool visible = job_is_visible(job);
    pthread_mutex_lock(&context->lock);
    enum reason obstacle = context_obstacle(context);
    size_t count = 0;
    uint64_t now = 0;
    if (!obstacle) {
        list_append(&context->held, &job->link);
        count = ++context->held_count;
        context->sequence++;
        if (job->event)
            job->event->sequence = context->sequence;
        job->visible = visible;
        context->visible_jobs += visible;
        if (count == 1)
            now = context->held_since_ns = clock_now_ns();
    }
    pthread_mutex_unlock(&context->lock);

    if (count == 1)
        pacer_call_by(context, now + LONGEST_HOLD_NS);
    if (count >= MOST_HELD) {
        context_take_turn(context);
        run_held(context);
        offload_flush(context);
        context_end_turn(context);
    }
    return obstacle;
}

/* When a blocking write returns, the program may reuse the memory of every write before it too.
 * Needs the turn and the lock. */
static bool copy_held_writes(struct context *context)
{
    list_for_each (struct job, job, &context->held, link) {
        if (!command_is_write(&job->command) || job->copy)
            continue;
        size_t size = box_bytes(&job->host);
        if (context->held_bytes > MOST_HELD_BYTES ||
            context->journal.bytes + context->held_bytes + size > router.journal_bytes ||
            journal_copy_data(&context->journal, job) < 0)
            return false;
        context->held_bytes += size;
        job->command.blocking = true; /* should it run locally, the copy is freed after the call */
    }
    return true;
}

bool batch_release_writer(struct context *context)
{
    context_take_turn(context);
    pthread_mutex_lock(&context->lock);
    /* With a job still held, nothing behind a user event has reached the local driver. */
    bool released = context->held_count > 0 && context->visible_jobs == 0;
    pthread_mutex_unlock(&context->lock);
    released = released && offload_return_memory(context);
    if (released) {
        queue_finish_all(context);
        pthread_mutex_lock(&context->lock);
        released = context->visible_jobs == 0 && copy_held_writes(context);
        if (released)
            context->promised = context->sequence;
        pthread_mutex_unlock(&context->lock);
    }
    context_end_turn(context);
    return released;
}

void batch_flush(struct context *context, bool results)
{
    pthread_mutex_lock(&context->lock);
    bool news = (context->held_count > 0 && !context->flush_wanted) ||
                (results && !context->results_wanted);
    context->flush_wanted = context->held_count > 0;
    context->results_wanted |= results;
    pthread_mutex_unlock(&context->lock);
    if (news)
        pacer_call_by(context, 0);
}

/* Needs the turn. */
static uint64_t tend_journal(struct context *context, bool results, uint64_t now)
{
    struct journal *journal = &context->journal;
    bool flying = !list_empty(&journal->in_flight);
    uint64_t due = flying ? first_job(&journal->in_flight)->sent_ns + LONGEST_FLIGHT_NS : 0;
    if (results || now >= due) {
        offload_settle(context, SETTLE_RESULTS);
        due = UINT64_MAX;
    }
    return offload_leave_departing(context) ? MIN(due, now + WATCH_PERIOD_NS) : due;
}

uint64_t batch_tend(struct context *context)
{
    uint64_t now = clock_now_ns();
    pthread_mutex_lock(&context->lock);
    uint64_t hold_ends =
        context->held_count > 0 ? context->held_since_ns + LONGEST_HOLD_NS : UINT64_MAX;
    bool results = context->results_wanted,
         place = results || context->flush_wanted || now >= hold_ends;
    bool busy = context->turn_taken;
    context->results_wanted = false;
    pthread_mutex_unlock(&context->lock);
    /* The driver may be half torn down; only an exit handler that asks for results gets more from
     * it. */
    if (router.exiting && !results)
        return UINT64_MAX;
    uint64_t next = placement_prepare(context) ? now + BUSY_PERIOD_NS : UINT64_MAX;
    if (!place)
        next = MIN(next, hold_ends);
    if (!place && busy)
        return MIN(next, now + BUSY_PERIOD_NS);

    context_take_turn(context);
    if (place) {
        run_held(context);
        offload_flush(context);
    }
    uint64_t journal_due = tend_journal(context, results, clock_now_ns());
    context_end_turn(context);
    return MIN(next, journal_due);
}
