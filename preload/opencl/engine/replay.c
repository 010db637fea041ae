#include "preload/opencl/engine/replay.h"

#include <endian.h>

#include "common/list.h"
#include "preload/opencl/engine/contradiction.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* With server devices, what had failed left a gap in the journal. */
static cl_int run_again(const struct replay *replay, struct job *job)
{
    bool is_local = replay->context->local;
    job->receipt.failure = CL_SUCCESS;
    cl_int status = is_local ? failure_admit(replay->context, job) : CL_SUCCESS;
    if (status == CL_SUCCESS)
        status = replay->executor->submit(replay->executor, job);
    if (status == CL_SUCCESS)
        return status;
    job->receipt.failure = status;
    if (is_local)
        failure_note(job, status);
    return status;
}

/* A server's digests come only with its last answer. */
static bool agrees_in_all(const struct journal *journal)
{
    list_for_each (struct job, job, &journal->done, link) {
        if (job->has_digest && le64toh(job->receipt.digest) != job->digest) {
            history_count_contradiction();
            return false;
        }
    }
    return true;
}

cl_int replay_done(const struct replay *replay)
{
    struct executor *executor = replay->executor;
    struct journal *journal = replay->journal;
    cl_int status = CL_SUCCESS;
    list_splice(&journal->roots, &journal->released);
    journal->released_bytes = 0;
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        cl_int rewound = executor->rewind(executor, root);
        status = status ? status : rewound;
    }

    struct contradiction contradiction = executor->answers_at_once
                                             ? contradiction_begin(replay->context, journal)
                                             : (struct contradiction){0};
    list_for_each (struct job, job, &journal->done, link) {
        if (command_is_read(&job->command) && !job->has_digest)
            continue;
        cl_int submitted = run_again(replay, job);
        if (submitted && !executor->answers_at_once)
            return submitted;
        if (!submitted && job->kernel)
            history_count_replay();
        if (!submitted && executor->answers_at_once)
            contradiction_follow(&contradiction, job);
    }
    if (executor->answers_at_once)
        contradiction_settle(&contradiction);

    cl_int finished = executor->finish(executor);
    if (status || finished)
        return status ? status : finished;
    return executor->answers_at_once || agrees_in_all(journal) ? CL_SUCCESS : CL_INVALID_VALUE;
}

void replay_in_flight(const struct replay *replay)
{
    list_for_each (struct job, job, &replay->journal->in_flight, link)
        run_again(replay, job);
}
