#include "preload/opencl/engine/offload.h"

#include "common/clock.h"
#include "common/list.h"
#include "preload/opencl/engine/allowance.h"
#include "preload/opencl/engine/blame.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/recovery.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/place/store.h"
#include "preload/opencl/place/translate.h"
#include "preload/opencl/place/upload.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

void offload_begin(struct context *context, struct server *server)
{
    struct flight *flight = &context->flight;
    if (flight->server && flight->server != server) {
        settle(context, SETTLE_CHECKPOINT);
        if (flight->server)
            server_drop_memory(flight->server, NULL);
    }
    flight->server = server;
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
    return coherence_has_changed(&job->uses[0].memory->root->coherence, job->uses[0].range);
}

static enum reason run_here(struct context *context, struct job *job)
{
    /* Programs time the work between two events, so this one needs a place in the server's order.
     */
    if (command_is_read(&job->command) &&
        context->store->transfer(context->store, job) != CL_SUCCESS)
        return REASON_UNUSUAL;
    if (job_is_profiled(job))
        translate_send_marker(context->flight.server, job);
    return REASON_NONE;
}

static enum reason run_there(struct server *server, struct job *job)
{
    /* A crash then has only this launch to be blamed on. */
    bool goes_alone = job->kernel && job->kernel->history->suspicion;
    if (goes_alone)
        translate_send_marker(server, NULL);
    cl_int status = translate_send(server, job);
    if (status != CL_SUCCESS) {
        job->receipt.failure = status;
        return REASON_LAUNCH_REFUSED;
    }
    if (goes_alone)
        translate_send_marker(server, NULL);
    return REASON_NONE;
}

static enum reason give_up_server(struct context *context, const struct job *job)
{
    if (context->local && job->kernel && context->flight.launched_ns == 0)
        blame_build(context->flight.server, job->kernel);
    recovery_recover(context);
    return REASON_FAILOVER;
}

/* Waits, if the job would overflow the journal or get ahead of a transfer of the same host memory.
 */
static void make_room(struct context *context, const struct job *job)
{
    struct journal *journal = &context->journal;
    if (journal_is_full(journal, job->copy ? box_bytes(&job->host) : 0))
        settle(context, SETTLE_CHECKPOINT);
    else if (waits_for_host_memory(journal, job))
        settle(context, SETTLE_RESULTS);
    if (spoils_borrowed_memory(journal, job) && journal_copy_borrowed(journal) < 0)
        settle(context, SETTLE_CHECKPOINT);
}

static bool enter_in_journal(struct context *context, struct job *job)
{
    struct journal *journal = &context->journal;
    if (job->kernel && !context->flight.launched_ns)
        context->flight.launched_ns = clock_now_ns();
    if (!context->local)
        allowance_note_job(context, job);
    journal_append(journal, job);
    bool is_kept = journal_borrow_data(journal, job) == 0 && claim_host_memory(journal, job) &&
                   (!job->was_sent || coherence_remote_job(job) == 0);
    for (size_t i = 0; i < job->use_count; i++) {
        struct memory *root = job->uses[i].memory->root;
        root->local_queues = 0;
        /* Nothing keeps the host's bytes for a later checkpoint. */
        if (journal->has_gap)
            range_set_clear(&root->coherence.known);
    }
    return is_kept;
}

enum reason offload_send(struct context *context, struct job *job)
{
    job->receipt = (struct receipt){0};
    make_room(context, job);
    struct server *server = context->flight.server;
    if (!server)
        return REASON_FAILOVER;
    enum reason reason =
        job->kernel && context->local ? blame_ban(job->kernel->history) : REASON_NONE;
    if (reason)
        return reason;
    if (failure_admit(context, job) != CL_SUCCESS)
        return REASON_FAILED;
    if (!upload_review(context->store, job))
        return REASON_NO_MEMORY;

    bool is_remote = needs_server(job);
    reason = is_remote ? translate_prepare(server, job) : REASON_NONE;
    /* Only now, as that may have waited for a build. */
    if (job->has_event || list_empty(&context->journal.in_flight))
        job->sent_ns = clock_now_ns();
    if (!reason)
        reason = is_remote ? run_there(server, job) : run_here(context, job);
    if (reason)
        return server_works(server) ? reason : give_up_server(context, job);

    if (!enter_in_journal(context, job)) {
        server->executor.finish(&server->executor);
        recovery_recover(context);
    }
    return REASON_NONE;
}

void offload_flush(struct context *context)
{
    if (!list_empty(&context->journal.in_flight))
        lane_flush(&context->flight.server->lane, true);
}

bool offload_return_memory(struct context *context)
{
    if (context->journal.borrowed_bytes > 0)
        lane_flush(&context->flight.server->lane, false); /* the server works while we copy */
    return journal_copy_borrowed(&context->journal) == 0;
}
