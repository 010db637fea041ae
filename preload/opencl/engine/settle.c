#include "preload/opencl/engine/settle.h"

#include <pthread.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/file.h"
#include "common/list.h"
#include "common/macros.h"
#include "preload/opencl/engine/allowance.h"
#include "preload/opencl/engine/blame.h"
#include "preload/opencl/engine/checkpoint.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/offload.h"
#include "preload/opencl/engine/overtake.h"
#include "preload/opencl/engine/recovery.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* Where the scheduler predicts no local time, a replay is taken to be this much slower than the
 * server. */
#define ASSUMED_SLOWDOWN 4

/* How often held jobs are looked at while the server is waited for. */
#define OVERTAKING_PERIOD_NS (20 * NS_PER_MS)
#define FIRST_OVERTAKING_NS (5 * NS_PER_MS)

static bool set_awaiting(struct context *context, bool is_awaiting)
{
    pthread_mutex_lock(&context->lock);
    context->is_awaiting = is_awaiting;
    bool has_held = context->held.count > 0;
    pthread_mutex_unlock(&context->lock);
    return has_held;
}

static enum ending await_command(struct context *context, const struct queue *queue,
                                 uint64_t sequence)
{
    enum ending ending = ENDING_NOT_YET;
    uint64_t began_ns = measure_begin_spending(context);
    for (uint64_t period_ns = FIRST_OVERTAKING_NS;
         ending == ENDING_NOT_YET && (!queue || queue->pending); period_ns = OVERTAKING_PERIOD_NS) {
        bool has_held = set_awaiting(context, true);
        ending = lane_wait_for(&context->flight.server->lane, sequence,
                               has_held ? clock_now_ns() + period_ns : UINT64_MAX);
        set_awaiting(context, false);
        if (ending == ENDING_NOT_YET)
            overtake_now(context);
    }
    measure_end_spending(context, began_ns);
    return ending;
}

enum ending settle_await(struct context *context, const struct queue *queue)
{
    return await_command(context, queue, UINT64_MAX);
}

static void note_launch(const struct job *job, double seconds_here)
{
    struct history *history = job->kernel->history;
    if (!job->receipt.failure) {
        history_count(history, SIDE_REMOTE, job->reason, job->saved_seconds);
        history_add_time(history, SIDE_REMOTE, job->weight,
                         job->receipt.ended_ns - job->receipt.started_ns);
    }
    history->local_seconds = job->local_seconds > 0 ? job->local_seconds : seconds_here;
    blame_acquit(history);
}

/* Completes `jobs`, the first in flight. Unless the journal is about to be emptied, readies them
 * for a replay. */
static void complete(struct context *context, struct list *jobs, bool checkpointed)
{
    struct journal *journal = &context->journal;
    uint64_t now_ns = clock_now_ns(),
             first_ns = MAX(job_first(jobs)->sent_ns, context->flight.landed_ns);
    double taken = clock_seconds(now_ns - first_ns) * (context->local ? ASSUMED_SLOWDOWN : 1),
           predicted = 0;
    size_t launches = 0;
    list_for_each (struct job, job, jobs, link)
        launches += job->kernel != NULL;

    list_for_each (struct job, job, jobs, link) {
        job->digest = job->receipt.digest;
        if (job->timer)
            *job->timer = (struct timer){NULL, job->receipt.started_ns, job->receipt.ended_ns};
        if (job->has_digest && !checkpointed) {
            if (context->local)
                journal_keep_result(journal, job);
            coherence_deliver(job);
        }
        if (job->kernel)
            note_launch(job, taken / (double)launches);
        predicted += job->local_seconds;
    }

    /* Only now, as the program may reuse a read's memory as soon as it sees a later job complete.
     */
    list_for_each (struct job, job, jobs, link)
        context_end_job(job,
                        checkpointed && journal->lends_memory ? job->queue->late_error
                                                              : job->receipt.failure,
                        NULL);
    journal->replay_seconds += predicted > 0 ? predicted : taken;
    if (now_ns - first_ns > OVERTAKE_PATIENCE_NS)
        context->flight.short_flights = 0;
    context->flight.landed_ns = now_ns;
    context->flight.losses = 0;
}

static void deliver(struct context *context, bool checkpointed)
{
    if (list_empty(&context->journal.in_flight))
        return;
    complete(context, &context->journal.in_flight, checkpointed);
    context->flight.launched_ns = 0;
    journal_land(&context->journal);
}

static enum ending wait_for_server(struct context *context, bool checkpoint)
{
    if (!checkpoint && list_empty(&context->journal.in_flight))
        return ENDING_DONE;
    double predicted = measure_await_remote(context);
    uint64_t started_ns = clock_now_ns();
    bool slowed =
        scheduling_begin_wait(predicted > 0 ? predicted : context->flight.last_wait_seconds);
    enum ending ending = checkpoint ? checkpoint_take(context, false) : settle_await(context, NULL);
    if (slowed)
        scheduling_end_wait();
    context->flight.last_wait_seconds = clock_seconds(clock_now_ns() - started_ns);
    return ending;
}

/* With server devices a refusal is final. The server knows what it has spoiled, and a replay might
 * not. */
static void accept_refusal(struct context *context)
{
    struct error cause;
    lane_take_failure(&context->flight.server->lane, &cause);
    list_for_each (struct job, job, &context->journal.in_flight, link) {
        if (job->receipt.failure) {
            context->devices.complain(context, cause.message);
            break;
        }
    }
    journal_begin_gap(&context->journal);
}

/* Returns false if the server has failed. */
static bool try_to_settle(struct context *context, enum settle how)
{
    struct journal *journal = &context->journal;
    bool checkpoint = allowance_wants_checkpoint(context, how == SETTLE_CHECKPOINT);
    enum ending ending = wait_for_server(context, checkpoint);
    if (ending == ENDING_REFUSED && !context->local) {
        accept_refusal(context);
        allowance_note_checkpoint(context);
        ending = ENDING_DONE;
        checkpoint = false;
    }

    /* Output cannot be taken back. A server's replay can be kept quiet, but the local driver's
     * cannot. */
    size_t output_size = 0;
    AUTO_FREE char *output = ending == ENDING_DONE
                                 ? lane_take_output(&context->flight.server->lane, &output_size)
                                 : NULL;
    if (output && !checkpoint && context->local) {
        ending = checkpoint_take(context, false);
        checkpoint = true;
    }
    if (ending != ENDING_DONE)
        return false;
    if (output)
        file_write_all(STDOUT_FILENO, output, output_size);

    deliver(context, checkpoint);
    measure_end_remote(context, UINT64_MAX);
    if (checkpoint) {
        journal_clear(journal);
        allowance_note_checkpoint(context);
    }
    return true;
}

void settle(struct context *context, enum settle how)
{
    if (!context->local)
        leftovers_set_aside(context);
    if (journal_is_empty(&context->journal))
        return;
    uint64_t began_ns = measure_begin_spending(context);
    while (!journal_is_empty(&context->journal) && context->flight.server &&
           !try_to_settle(context, how))
        recovery_recover(context);
    measure_end_spending(context, began_ns);
}

/* The server speaks only of reads. Returns the first one from that job on, if more work follows it.
 */
static struct job *find_landing(const struct journal *journal, uint64_t sequence)
{
    struct job *read = NULL;
    bool is_reached = false;
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (read && job->was_sent)
            return read;
        if (!read && job->kernel && job->kernel->may_print)
            return NULL;
        is_reached |= job->sequence == sequence;
        read = !read && is_reached && job->was_sent && command_is_read(&job->command) ? job : read;
    }
    return NULL;
}

/* No checkpoint can be taken in the middle of a flight. */
static bool needs_checkpoint(const struct journal *journal)
{
    return journal->varies || journal->lends_memory || journal->has_gap ||
           journal_is_full(journal, journal->borrowed_bytes + journal_debt(journal).retained);
}

bool settle_up_to(struct context *context, uint64_t sequence)
{
    struct journal *journal = &context->journal;
    struct job *read = find_landing(journal, sequence);
    if (!read || needs_checkpoint(journal) || !offload_return_memory(context))
        return false;

    uint64_t began_ns = measure_begin_spending(context);
    bool has_run = await_command(context, NULL, read->receipt.sequence) == ENDING_DONE;
    if (has_run) {
        struct list jobs = LIST_INITIALIZER(jobs);
        while (jobs.previous != &read->link) {
            struct job *job = job_first(&journal->in_flight);
            list_remove(&job->link);
            list_append(&jobs, &job->link);
        }
        complete(context, &jobs, false);
        journal_land_part(journal, &jobs);

        context->flight.launched_ns = context->flight.launched_ns ? context->flight.landed_ns : 0;
        measure_end_remote(context, read->sequence);
        lane_flush(&context->flight.server->lane, true);
    }
    measure_end_spending(context, began_ns);
    return has_run;
}

bool settle_watch(struct context *context)
{
    uint64_t began_ns = measure_begin_spending(context);
    enum ending ending = ENDING_NOT_YET;
    while (ending == ENDING_NOT_YET && !set_awaiting(context, true) && !context->turn_wanted)
        ending = lane_wait(&context->flight.server->lane, clock_now_ns() + OVERTAKING_PERIOD_NS);
    set_awaiting(context, false);
    measure_end_spending(context, began_ns);
    return ending != ENDING_NOT_YET;
}

bool settle_chosen(struct context *context)
{
    uint64_t began_ns = measure_begin_spending(context);
    bool is_home = checkpoint_take(context, true) == ENDING_DONE;
    if (!is_home)
        recovery_recover(context);
    measure_end_spending(context, began_ns);
    return is_home;
}
