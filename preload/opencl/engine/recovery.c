#include "preload/opencl/engine/recovery.h"

#include "common/clock.h"
#include "common/list.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/engine/allowance.h"
#include "preload/opencl/engine/blame.h"
#include "preload/opencl/engine/deadline.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/engine/reconnect.h"
#include "preload/opencl/engine/replay.h"
#include "preload/opencl/engine/settle.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

static void lose_all(struct context *context, const struct journal *journal, cl_int error)
{
    log_warn("the local driver failed, with error %d, to redo the server's work", error);
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        for (size_t i = 0; i < root->coherence.dirty.count; i++)
            failure_lose(root, root->coherence.dirty.ranges[i], error);
    }
    /* What is dirty may not have been kept track of. */
    list_for_each (struct job, job, &journal->in_flight, link)
        failure_note(job, error);
    failure_note_everywhere(context, error);
}

static void leave(struct context *context, struct server *server)
{
    if (context->flight.server == server) {
        context->flight.server = NULL;
        context->is_offloading = false;
        if (!server_works(server))
            history_count_failover();
    }
    server_close(server);
}

static void take_over(struct context *context)
{
    struct journal *journal = &context->journal;
    struct server *server = context->flight.server;
    bool is_late = !server_works(server) && server->lane.session->was_late;
    log_info("%s %s; replaying %zu commands here",
             server_works(server) ? "a command failed on"
             : is_late            ? "gave up waiting for"
                                  : "lost",
             server->lane.session->address, journal->job_count);
    blame_flight(journal, server);
    measure_drop_remote(context);
    uint64_t given_up_ns = clock_now_ns(), launched_ns = TAKE(context->flight.launched_ns);

    struct replay replay = {context, journal, &context->local->executor};
    cl_int failure = replay_done(&replay);
    uint64_t resumed_ns = clock_now_ns();
    replay_in_flight(&replay);
    cl_int finished = replay.executor->finish(replay.executor);
    failure = failure ? failure : finished;
    if (failure)
        lose_all(context, journal, failure);
    if (is_late)
        deadline_review(context, launched_ns ? clock_seconds(given_up_ns - launched_ns) : 1,
                        clock_seconds(clock_now_ns() - resumed_ns));

    list_for_each (struct job, job, &journal->in_flight, link) {
        if (job->kernel && !job->receipt.failure)
            history_count(job->kernel->history, SIDE_LOCAL, job->reason, 0);
        context_end_job(job, failure ? failure : job->receipt.failure, NULL);
    }
    journal_land(journal);
    journal_clear(journal);
    allowance_note_checkpoint(context);
    leave(context, server);
}

void recovery_recover(struct context *context)
{
    if (context->local)
        take_over(context);
    else
        reconnect_anew(context);
}

void recovery_redo_part(struct context *context, struct journal *part)
{
    cl_int failure = replay_done(&(struct replay){context, part, &context->local->executor});
    if (failure)
        lose_all(context, part, failure);
    list_for_each (struct memory, root, &part->roots, coherence.named) {
        coherence_checkpointed(&root->coherence);
        coherence_local_write(root, memory_range(root));
        journal_unname(part, root);
    }
    list_splice(&context->journal.discarded, &part->done);
}

bool recovery_leave_departing(struct context *context)
{
    if (!context->local)
        return reconnect_watch(context);
    for (;;) {
        bool any_open = false;
        struct server *server = servers_find_departing(&context->servers, &any_open);
        if (!server)
            return any_open;
        if (server == context->flight.server)
            settle(context, SETTLE_CHECKPOINT);
        if (server->lane.session)
            leave(context, server);
    }
}
