#include "preload/opencl/router/recovery.h"

#include "common/clock.h"
#include "common/log.h"
#include "preload/opencl/router/contradiction.h"
#include "preload/opencl/router/failure.h"
#include "preload/opencl/router/piece.h"
#include "preload/opencl/router/tally.h"

/* A kernel that was running at this many losses in a row is taken to cause them. */
#define MOST_LOSSES 3

static const struct wait_list no_waits;

/* Keeps the kernels that may have caused the failure from being sent again. */
static void blame(struct journal *journal)
{
    struct mirror *mirror = journal->mirror;
    bool lost = !mirror_works(mirror), crashed = lost && remote_session_crashed(mirror->session);
    cl_kernel refused = lost ? NULL : remote_refused_kernel(mirror->context);
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (!job->kernel)
            continue;
        struct tally *tally = job->kernel->tally;
        if (lost && tally->lost_with != mirror->id) {
            tally->lost_with = mirror->id;
            if (++tally->losses >= MOST_LOSSES || crashed)
                tally->banned = REASON_CRASHED;
        } else if (!lost && (!refused || refused == job->kernel->twin.handle)) {
            tally->banned = REASON_LAUNCH_REFUSED;
        }
        job->reason = tally->banned ? tally->banned : REASON_FAILOVER;
    }
}

/* The jobs run in order, though they may be for several devices. */
struct replay {
    struct context *context;
    cl_command_queue queue;
    cl_int failure; /* on the device, so there is no telling of which job */
    struct contradiction contradiction;
};

static cl_int replay_job(struct replay *replay, struct job *job)
{
    if (!job->kernel && !command_is_transfer(&job->command))
        return CL_SUCCESS;
    if (!job->queue && command_is_read(&job->command)) {
        contradiction_check_read(&replay->contradiction, job, replay->queue);
        return CL_SUCCESS;
    }
    if (job->kernel && !job->queue)
        tally_count_replay();
    if (!job->queue)
        contradiction_follow(&replay->contradiction, job);
    job->command.blocking = false;
    cl_int status = job_enqueue_local(job, replay->queue, no_waits, NULL);
    if (status != CL_SUCCESS)
        log_warn("the local driver refused, with error %d, to redo the server's work", status);
    return status;
}

static void switch_queue(struct replay *replay, cl_command_queue queue)
{
    cl_int status =
        replay->queue && replay->queue != queue ? router.local.clFinish(replay->queue) : CL_SUCCESS;
    replay->queue = queue;
    replay->failure = replay->failure ? replay->failure : status;
}

static void run_again(struct replay *replay, struct job *job)
{
    switch_queue(replay, context_private_queue(replay->context, job->device));
    cl_int status = replay->queue ? failure_admit(job) : CL_OUT_OF_RESOURCES;
    job->replay_status = status ? status : replay_job(replay, job);
    if (job->replay_status)
        failure_note(job, job->replay_status);
}

static void replay_in_flight(struct replay *replay, struct job *job)
{
    bool timed = job->event && job->queue->profiling;
    if (timed)
        switch_queue(replay, NULL);
    uint64_t started_ns = clock_now_ns();
    run_again(replay, job);
    if (timed) {
        switch_queue(replay, NULL);
        job->ran = (struct span){started_ns, clock_now_ns()};
    }
}

/* The program may have read the server's zeros along with its results, and they must not differ. */
static void clear_blanks(struct memory *root)
{
    const struct range_set *blank = &root->coherence.blank;
    AUTO_FREE void *zeros =
        blank->count ? calloc(1, MAX(PIECE_LIMIT, root->shape.row_pitch)) : NULL;
    for (size_t i = 0; zeros && i < blank->count; i++) {
        for (struct range rest = blank->ranges[i], piece; piece_next(root, &rest, &piece);)
            piece_move_local(root, piece, zeros, FROM_HOST);
    }
}

static void lose_all(struct context *context, cl_int error)
{
    log_warn("the local driver failed, with error %d, to redo the server's work", error);
    list_for_each (struct memory, root, &context->journal.roots, coherence.named) {
        for (size_t i = 0; i < root->coherence.dirty.count; i++)
            failure_lose(root, root->coherence.dirty.ranges[i], error);
    }
    failure_note_everywhere(context, error);
}

void recovery_leave(struct context *context, struct mirror *mirror)
{
    if (context->journal.mirror == mirror) {
        context->journal.mirror = NULL;
        if (!mirror_works(mirror))
            tally_count_failover();
    }
    mirror_close(&context->mirrors, mirror);
}

void recovery_replay(struct context *context)
{
    struct journal *journal = &context->journal;
    struct mirror *mirror = journal->mirror;
    log_info("%s %s; replaying %zu commands here",
             mirror_works(mirror) ? "a command failed on" : "lost",
             remote_session_link(mirror->session).address, journal->job_count);
    blame(journal);
    measure_drop_remote(context);

    struct replay replay = {.context = context, .contradiction = contradiction_begin(context)};
    list_for_each (struct memory, root, &journal->roots, coherence.named)
        clear_blanks(root);
    list_for_each (struct job, job, &journal->done, link)
        run_again(&replay, job);
    contradiction_settle(&replay.contradiction);
    list_for_each (struct job, job, &journal->in_flight, link)
        replay_in_flight(&replay, job);
    switch_queue(&replay, NULL);
    if (replay.failure)
        lose_all(context, replay.failure);

    list_for_each (struct job, job, &journal->in_flight, link) {
        if (job->kernel && !job->replay_status)
            tally_count(job->kernel->tally, SIDE_LOCAL, job->reason, 0);
        job_complete(job, replay.failure ? replay.failure : job->replay_status);
    }
    journal_land(journal);
    journal_clear(journal);
    recovery_leave(context, mirror);
}
