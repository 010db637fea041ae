#include "preload/opencl/router/offload.h"

#include "common/clock.h"
#include "common/file.h"
#include "preload/opencl/router/checkpoint.h"
#include "preload/opencl/router/failure.h"
#include "preload/opencl/router/learner.h"
#include "preload/opencl/router/piece.h"
#include "preload/opencl/router/recovery.h"
#include "preload/opencl/router/tally.h"
#include "preload/opencl/router/translate.h"
#include "preload/opencl/router/upload.h"

/* Where the scheduler predicts no local time, a replay is taken to be this much slower than the
 * server. */
#define ASSUMED_SLOWDOWN 4

/* A journal of this size is emptied early if that adds little to the traffic and copying that
 * filled it. */
#define WORTH_EMPTYING (8 * MIB)
#define BYTES_PER_DOWNLOADED 32
#define BYTES_PER_STORED 3

/* What storing a checkpoint is taken to cost on a small board, and the share of a wait that it may.
 */
#define STORED_BYTES_PER_S 1e9
#define SECONDS_PER_STORED_ROOT 100e-6
#define STORING_SHARE 0.03

static const struct wait_list no_waits;

void offload_begin(struct context *context, struct mirror *mirror)
{
    struct journal *journal = &context->journal;
    if (journal->mirror && journal->mirror != mirror) {
        offload_settle(context, SETTLE_CHECKPOINT);
        if (journal->mirror)
            mirror_drop_memory(&context->mirrors, journal->mirror);
    }
    journal->mirror = mirror_start(mirror) ? mirror : NULL;
}

/* Whether the job needs host memory that a job in flight has yet to fill. */
static bool waits_for_host_memory(const struct journal *journal, const struct job *job)
{
    if (job_moves_host_data(job) &&
        range_set_overlaps(&journal->host_in_flight, job_host_range(job)))
        return true;
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *root = job->uses[i].memory->root;
        if (!journal_names(root) && range_set_overlaps(&journal->host_in_flight, root->host))
            return true;
    }
    return false;
}

/* Whether the job will change host memory that a write in flight has borrowed. */
static bool spoils_borrowed_memory(const struct journal *journal, const struct job *job)
{
    bool spoils = command_is_read(&job->command) &&
                  range_set_overlaps(&journal->host_borrowed, job_host_range(job));
    for (size_t i = 0; i < job->use_count; i++)
        spoils |= range_set_overlaps(&journal->host_borrowed, job->uses[i].memory->root->host);
    return spoils;
}

static bool claim_host_memory(struct journal *journal, const struct job *job)
{
    bool claimed = !command_is_read(&job->command) ||
                   range_set_add(&journal->host_in_flight, job_host_range(job)) == 0;
    for (size_t i = 0; claimed && i < job->use_count; i++)
        claimed = range_set_add(&journal->host_in_flight, job->uses[i].memory->root->host) == 0;
    return claimed;
}

/* Markers and migrations need only keep their place, and a read of bytes that the server has not
 * changed is served from the checkpoint. */
static bool needs_server(const struct job *job)
{
    if (!command_is_read(&job->command))
        return job->kernel || command_is_transfer(&job->command);
    const struct coherence *coherence = &job->uses[0].memory->root->coherence;
    return range_set_overlaps(&coherence->dirty, job->uses[0].range) ||
           range_set_overlaps(&coherence->doubted_there, job->uses[0].range);
}

static enum reason run_here(struct context *context, struct job *job)
{
    /* Programs time the work between two events, so this one needs a place in the server's order.
     */
    if (job->event && job->queue->profiling)
        remote_enqueue(context->journal.mirror->queue, &(struct command){.type = CL_COMMAND_MARKER},
                       no_waits, &job->remote_event);
    if (!command_is_read(&job->command))
        return REASON_NONE;
    cl_command_queue queue = context_private_queue(context, job->device);
    struct command command = job->command;
    command.blocking = true;
    return queue && command_enqueue(&router.local, queue, &command, no_waits, NULL) == CL_SUCCESS
               ? REASON_NONE
               : REASON_UNUSUAL;
}

static bool is_long_write(const struct job *job)
{
    return command_is_write(&job->command) && coherence_is_linear(job) &&
           !shape_is_image(&job->uses[0].memory->root->shape) &&
           range_size(job->uses[0].range) > PIECE_LIMIT;
}

/* Cut as an upload is, so that the server's unchanged blocks serve whichever way the data goes. */
static bool write_in_pieces(const struct job *job)
{
    struct memory *root = job->uses[0].memory->root;
    char *bytes = (char *)job->command.transfer.host + job->host.offset;
    for (struct range rest = job->uses[0].range, piece; piece_next(root, &rest, &piece);
         bytes += range_size(piece)) {
        if (piece_move_remote(root, piece, bytes, FROM_HOST) != CL_SUCCESS)
            return false;
    }
    return true;
}

static enum reason run_there(struct job *job, struct mirror *mirror, struct command *command)
{
    if (command_is_read(command))
        command->transfer.digest = &job->digest;
    bool timed = job->timer || (job->event && job->queue->profiling);
    if (!upload_for(job))
        return REASON_LAUNCH_REFUSED;
    if (!timed && is_long_write(job))
        return write_in_pieces(job) ? REASON_NONE : REASON_LAUNCH_REFUSED;
    if (remote_enqueue(mirror->queue, command, no_waits, timed ? &job->remote_event : NULL))
        return REASON_LAUNCH_REFUSED;
    if (job->timer) {
        remote_driver()->clRetainEvent(job->remote_event);
        *job->timer = job->remote_event;
    }
    job->has_digest = command_is_read(&job->command);
    return REASON_NONE;
}

static enum reason give_up_server(struct context *context, const struct job *job)
{
    struct mirror *mirror = context->journal.mirror;
    if (job->kernel && remote_session_crashed(mirror->session) &&
        journal_is_empty(&context->journal))
        job->kernel->tally->banned = REASON_CRASHED; /* by its build */
    offload_leave_departing(context);
    return REASON_FAILOVER;
}

enum reason offload_send(struct context *context, struct job *job)
{
    struct journal *journal = &context->journal;
    if (journal_is_full(journal, job->copy ? box_bytes(&job->host) : 0))
        offload_settle(context, SETTLE_CHECKPOINT);
    else if (waits_for_host_memory(journal, job))
        offload_settle(context, SETTLE_RESULTS);
    if (spoils_borrowed_memory(journal, job) && journal_copy_borrowed(journal) < 0)
        offload_settle(context, SETTLE_CHECKPOINT);
    if (!journal->mirror)
        return REASON_FAILOVER;
    if (job->kernel && job->kernel->tally->banned)
        return job->kernel->tally->banned;
    if (failure_admit(job) != CL_SUCCESS)
        return REASON_FAILED;
    if (!upload_review(job))
        return REASON_NO_MEMORY;

    bool remote = needs_server(job);
    struct command command;
    enum reason reason = remote ? translate_job(job, journal->mirror, &command) : REASON_NONE;
    /* Only now, as translating may have waited for a build. */
    if (job->event || list_empty(&journal->in_flight))
        job->sent_ns = clock_now_ns();
    if (!reason)
        reason = remote ? run_there(job, journal->mirror, &command) : run_here(context, job);
    if (reason)
        return mirror_works(journal->mirror) ? reason : give_up_server(context, job);

    journal_append(journal, job);
    if (journal_borrow_data(journal, job) < 0 || !claim_host_memory(journal, job) ||
        (remote && coherence_remote_job(job) < 0)) {
        remote_driver()->clFinish(journal->mirror->queue);
        recovery_replay(context);
    }
    return REASON_NONE;
}

void offload_flush(struct context *context)
{
    if (!list_empty(&context->journal.in_flight))
        remote_driver()->clFlush(context->journal.mirror->queue);
}

/* A round that reads all its results can leave them here too. When the link then fails or slows
 * down, nothing has to be replayed or fetched again. */
static bool checkpoint_is_nearly_free(const struct context *context, struct journal_debt debt)
{
    double seconds = (double)(debt.dirty + debt.doubted) / STORED_BYTES_PER_S +
                     (double)context->journal.root_count * SECONDS_PER_STORED_ROOT;
    return debt.download == 0 && seconds <= STORING_SHARE * context->last_wait_seconds;
}

static bool checkpoint_is_due(const struct context *context)
{
    const struct journal *journal = &context->journal;
    struct journal_debt debt = journal_debt(journal);
    /* Once the program has seen a part of one outcome, a replay must not give it the rest of
     * another. */
    if (journal->shows_variation)
        return true;
    /* Another batch like this one would overflow it; now, the reads in flight can still be used. */
    if (journal->lends_memory || debt.dirty + debt.doubted == 0 ||
        checkpoint_is_nearly_free(context, debt) ||
        journal_is_full(journal,
                        debt.retained + journal->borrowed_bytes + journal->in_flight_bytes))
        return true;
    return journal->bytes >= WORTH_EMPTYING &&
           journal->bytes >= (uint64_t)debt.download * BYTES_PER_DOWNLOADED +
                                 (uint64_t)(debt.dirty + debt.doubted) * BYTES_PER_STORED;
}

static uint64_t remote_time(cl_event event, cl_profiling_info name)
{
    cl_ulong time = 0;
    remote_driver()->clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
    return time;
}

/* Completes the jobs in flight. Unless the journal is about to be emptied, readies them for a
 * replay. */
static void deliver(struct journal *journal, bool checkpointed)
{
    if (list_empty(&journal->in_flight))
        return;
    uint64_t first_ns = CONTAINER_OF(journal->in_flight.next, struct job, link)->sent_ns,
             last_ns = first_ns;
    double predicted = 0;
    list_for_each (struct job, job, &journal->in_flight, link) {
        /* A job that the server did not time takes none, and follows those before it. */
        job->ran = (struct span){last_ns, last_ns};
        if (job->remote_event && job->event)
            job->ran = (struct span){remote_time(job->remote_event, CL_PROFILING_COMMAND_START),
                                     remote_time(job->remote_event, CL_PROFILING_COMMAND_END)};
        last_ns = MAX(last_ns, job->ran.ended_ns);
        if (job->has_digest && !checkpointed) {
            journal_keep_result(journal, job);
            coherence_deliver(job);
        }
        if (job->kernel) {
            tally_count(job->kernel->tally, SIDE_REMOTE, job->reason, job->saved_seconds);
            job->kernel->tally->losses = 0;
        }
        predicted += job->local_seconds;
    }
    /* Only now, as the program may reuse a read's memory as soon as it sees a later job complete.
     */
    list_for_each (struct job, job, &journal->in_flight, link)
        job_complete(job,
                     checkpointed && journal->lends_memory ? job->queue->late_error : CL_COMPLETE);
    journal->replay_seconds +=
        predicted > 0 ? predicted : clock_seconds(clock_now_ns() - first_ns) * ASSUMED_SLOWDOWN;
    journal_land(journal);
}

static bool wait_for_server(struct context *context, bool checkpoint)
{
    struct journal *journal = &context->journal;
    if (!checkpoint && list_empty(&journal->in_flight))
        return true;
    double predicted = measure_await_remote(context);
    uint64_t started_ns = clock_now_ns();
    bool slowed = learner_begin_wait(predicted > 0 ? predicted : context->last_wait_seconds);
    bool succeeded = checkpoint ? checkpoint_take(context)
                                : remote_driver()->clFinish(journal->mirror->queue) == CL_SUCCESS;
    if (slowed)
        learner_end_wait();
    context->last_wait_seconds = clock_seconds(clock_now_ns() - started_ns);
    return succeeded;
}

bool offload_return_memory(struct context *context)
{
    if (context->journal.borrowed_bytes > 0)
        remote_push(context->journal.mirror->queue); /* the server works while we copy */
    return journal_copy_borrowed(&context->journal) == 0;
}

void offload_settle(struct context *context, enum settle how)
{
    struct journal *journal = &context->journal;
    if (journal_is_empty(journal))
        return;
    bool checkpoint =
        how == SETTLE_CHECKPOINT || checkpoint_is_due(context) || !offload_return_memory(context);
    bool succeeded = wait_for_server(context, checkpoint);

    /* Output cannot be taken back, so it is shown only once no replay could print it again. */
    size_t output_size = 0;
    AUTO_FREE char *output =
        succeeded ? remote_take_output(journal->mirror->context, &output_size) : NULL;
    if (output && !checkpoint)
        succeeded = checkpoint = checkpoint_take(context);
    if (!succeeded) {
        recovery_replay(context);
        return;
    }
    if (output)
        file_write_all(STDOUT_FILENO, output, output_size);
    deliver(journal, checkpoint);
    measure_end_remote(context);
    if (checkpoint)
        journal_clear(journal);
}

bool offload_leave_departing(struct context *context)
{
    for (;;) {
        bool any_open = false;
        struct mirror *mirror = mirrors_find_departing(&context->mirrors, &any_open);
        if (!mirror)
            return any_open;
        if (mirror == context->journal.mirror)
            offload_settle(context, SETTLE_CHECKPOINT);
        if (mirror->session)
            recovery_leave(context, mirror);
    }
}
