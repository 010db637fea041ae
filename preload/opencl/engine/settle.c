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

enum ending settle_await(struct context *context, const struct queue *queue)
{
    enum ending ending = ENDING_NOT_YET;
    for (uint64_t period_ns = FIRST_OVERTAKING_NS;
         ending == ENDING_NOT_YET && (!queue || queue->pending); period_ns = OVERTAKING_PERIOD_NS) {
        bool has_held = set_awaiting(context, true);
        ending = lane_wait(&context->flight.server->lane,
                           has_held ? clock_now_ns() + period_ns : UINT64_MAX);
        set_awaiting(context, false);
        if (ending == ENDING_NOT_YET)
            overtake_now(context);
    }
    return ending;
}

static void note_launch(const struct job *job, double seconds_here)
{
    struct history *history = job->kernel->history;
    if (!job->receipt.failure)
        history_count(history, SIDE_REMOTE, job->reason, job->saved_seconds);
    history->local_seconds = job->local_seconds > 0 ? job->local_seconds : seconds_here;
    blame_acquit(history);
}

/* Completes the jobs in flight. Unless the journal is about to be emptied, readies them for a
 * replay. */
static void deliver(struct context *context, bool checkpointed)
{
    struct journal *journal = &context->journal;
    if (list_empty(&journal->in_flight))
        return;
    uint64_t first_ns = job_first(&journal->in_flight)->sent_ns;
    double taken =
               clock_seconds(clock_now_ns() - first_ns) * (context->local ? ASSUMED_SLOWDOWN : 1),
           predicted = 0;
    size_t launches = 0;
    list_for_each (struct job, job, &journal->in_flight, link)
        launches += job->kernel != NULL;

    list_for_each (struct job, job, &journal->in_flight, link) {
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
    list_for_each (struct job, job, &journal->in_flight, link)
        context_end_job(job,
                        checkpointed && journal->lends_memory ? job->queue->late_error
                                                              : job->receipt.failure,
                        NULL);
    journal->replay_seconds += predicted > 0 ? predicted : taken;
    if (clock_now_ns() - first_ns > OVERTAKE_PATIENCE_NS)
        context->flight.short_flights = 0;
    context->flight.launched_ns = 0;
    context->flight.losses = 0;
    journal_land(journal);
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
    measure_end_remote(context);
    if (checkpoint) {
        journal_clear(journal);
        allowance_note_checkpoint(context);
    }
    return true;
}

void settle(struct context *context, enum settle how)
{
    if (!context->local)
        allowance_set_aside(context);
    while (!journal_is_empty(&context->journal) && context->flight.server &&
           !try_to_settle(context, how))
        recovery_recover(context);
}

bool settle_chosen(struct context *context)
{
    bool is_home = checkpoint_take(context, true) == ENDING_DONE;
    if (!is_home)
        recovery_recover(context);
    return is_home;
}
