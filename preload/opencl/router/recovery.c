#include "preload/opencl/router/recovery.h"

#include "common/clock.h"
#include "common/log.h"
#include "preload/opencl/router/job.h"
#include "preload/opencl/router/tally.h"

#include <xxhash.h>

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

/* The program has had this read's result. It is made again only to see whether it comes out the
 * same. */
static void check_delivered(struct job *job, cl_command_queue queue)
{
    AUTO_FREE void *bytes = job->has_digest ? malloc(box_bytes(&job->host)) : NULL;
    if (!bytes)
        return;
    job_move_host_data(job, bytes);
    job->command.blocking = true;
    if (job_enqueue_local(job, queue, no_waits, NULL) == CL_SUCCESS &&
        XXH3_64bits(bytes, box_bytes(&job->host)) != job->digest &&
        tally_count_contradiction() == 1)
        log_warn(
            "work replayed after a failover gave other results than the program had already read "
            "from the server: a kernel is not deterministic, or the two devices round differently");
}

static cl_int replay_job(struct job *job, cl_command_queue queue)
{
    if (!job->kernel && !command_is_transfer(&job->command))
        return CL_SUCCESS;
    if (!job->queue && command_is_read(&job->command)) {
        check_delivered(job, queue);
        return CL_SUCCESS;
    }
    if (job->kernel && !job->queue)
        tally_count_replay();
    job->command.blocking = false;
    return job_enqueue_local(job, queue, no_waits, NULL);
}

/* The jobs run in order, though they may be for several devices. */
struct replay {
    struct context *context;
    cl_command_queue queue;
    cl_int failure;
};

static cl_int switch_queue(struct replay *replay, cl_command_queue queue)
{
    cl_int status =
        replay->queue && replay->queue != queue ? router.local.clFinish(replay->queue) : CL_SUCCESS;
    replay->queue = queue;
    replay->failure = replay->failure ? replay->failure : status;
    return replay->failure;
}

static void run_again(struct replay *replay, struct job *job)
{
    switch_queue(replay, context_private_queue(replay->context, job->device));
    cl_int status = replay->queue ? replay_job(job, replay->queue) : CL_OUT_OF_RESOURCES;
    replay->failure = replay->failure ? replay->failure : status;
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

    struct replay replay = {.context = context};
    list_for_each (struct job, job, &journal->done, link)
        run_again(&replay, job);
    list_for_each (struct job, job, &journal->in_flight, link)
        replay_in_flight(&replay, job);
    if (switch_queue(&replay, NULL) != CL_SUCCESS) {
        log_warn("the local driver failed, with error %d, to redo the server's work",
                 replay.failure);
        queue_fail_all(context, replay.failure);
    }

    list_for_each (struct job, job, &journal->in_flight, link) {
        if (job->kernel)
            tally_count(job->kernel->tally, SIDE_LOCAL, job->reason, 0);
        job_complete(job, replay.failure);
    }
    journal_land(journal);
    journal_clear(journal);
    recovery_leave(context, mirror);
}
