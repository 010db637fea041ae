#include "preload/opencl/engine/blame.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "common/list.h"
#include "common/macros.h"
#include "predictor/offload/scheduler.h"
#include "preload/opencl/place/server.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"
#include "preload/opencl/state/journal.h"

/* Each further ban lasts twice as long. */
#define FIRST_BAN_S 60.0
#define FIRST_MISFIT_S 10.0
#define MOST_DOUBLINGS 10

/* A worker that is killed leaves no word, and looks like a lost link. So a kernel that was in
 * flight at this many losses in a row gets a pause too short to matter if it is innocent. */
#define LOSSES_TO_PAUSE 3
#define FIRST_PAUSE_S 0.5

#define LAUNCHES_UNDER_SUSPICION 16

enum reason blame_ban(struct history *history)
{
    if (history->banned && clock_now_ns() >= history->banned_until_ns)
        history->banned = REASON_NONE;
    return history->banned;
}

static void ban(struct history *history, enum reason reason, double seconds, unsigned doublings)
{
    history->banned_until_ns =
        clock_now_ns() + ((uint64_t)(seconds * (double)NS_PER_S) << MIN(doublings, MOST_DOUBLINGS));
    history->banned = reason;
}

static void convict(struct history *history, enum reason reason)
{
    if (!blame_ban(history))
        ban(history, reason, FIRST_BAN_S, history->bans++);
}

void blame_misfit(struct history *history, enum reason reason)
{
    if (!blame_ban(history))
        ban(history, reason, FIRST_MISFIT_S, history->bans++);
}

void blame_acquit(struct history *history)
{
    history->losses = 0;
    unsigned suspicion = history->suspicion;
    if (suspicion)
        atomic_compare_exchange_strong(&history->suspicion, &suspicion, suspicion - 1);
}

static bool is_suspect(const struct job *job, const struct crash *crash)
{
    return job->kernel && crash->first_suspect && job->receipt.sequence >= crash->first_suspect &&
           job->receipt.sequence <= crash->last_suspect;
}

bool blame_has_suspect(const struct journal *journal, const struct server *server)
{
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (is_suspect(job, &server->lane.session->crash))
            return true;
    }
    return false;
}

/* Where several kernels were running, or another context's may have been, each goes alone for a
 * while. */
static void judge_crash(const struct journal *journal, const struct crash *crash)
{
    struct history *only = NULL;
    bool is_shared = false, has_first = false, has_last = false;
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (!is_suspect(job, crash))
            continue;
        is_shared |= only && only != job->kernel->history;
        only = job->kernel->history;
        only->suspicion = LAUNCHES_UNDER_SUSPICION;
        has_first |= job->receipt.sequence == crash->first_suspect;
        has_last |= job->receipt.sequence == crash->last_suspect;
    }
    if (only && !is_shared && has_first && has_last)
        convict(only, REASON_CRASHED);
}

static void note_loss(struct history *history, const struct server *server)
{
    if (atomic_exchange(&history->lost_with, server->id) != server->id &&
        ++history->losses >= LOSSES_TO_PAUSE)
        ban(history, REASON_FAILOVER, FIRST_PAUSE_S, history->losses - LOSSES_TO_PAUSE);
}

/* Where no launch failed by itself, it was their memory that the server refused. */
static void judge_refusal(const struct journal *journal)
{
    const struct job *first = NULL;
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (!first && job->kernel && job->receipt.failure &&
            job->receipt.failure != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            first = job;
    }
    list_for_each (struct job, job, &journal->in_flight, link) {
        if (job->kernel && (first ? job == first : job->receipt.failure != CL_SUCCESS))
            convict(job->kernel->history, REASON_LAUNCH_REFUSED);
    }
}

void blame_flight(const struct journal *journal, const struct server *server)
{
    const struct session *session = server->lane.session;
    bool is_lost = !server_works(server);
    if (!is_lost)
        judge_refusal(journal);
    else if (session->crash.happened)
        judge_crash(journal, &session->crash);

    list_for_each (struct job, job, &journal->in_flight, link) {
        if (!job->kernel)
            continue;
        struct history *history = job->kernel->history;
        if (is_lost && !session->crash.happened && !session->was_late)
            note_loss(history, server);
        job->reason = history->banned ? history->banned
                      : is_lost && session->was_late
                          ? reason_from_scheduler(SCHEDULER_REASON_SERVER_LATE)
                          : REASON_FAILOVER;
    }
}

void blame_build(const struct server *server, const struct kernel *kernel)
{
    const struct crash *crash = &server->lane.session->crash;
    if (crash->happened && !crash->first_suspect)
        convict(kernel->history, REASON_CRASHED);
}
