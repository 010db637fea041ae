#include "preload/opencl/engine/allowance.h"

#include "common/clock.h"
#include "common/list.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/deadline.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/offload.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/store.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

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

/* A late server costs its deadline and then the replay, so that is kept this short where it is
 * cheap. */
#define SHORT_REPLAY_S 0.15

/* With server devices. */
#define CHECKPOINT_SHARE 0.08
#define LONG_REPLAY_IN_BOUNDS 20
#define WIRE_BYTES_PER_ROOT 64

static uint64_t traffic_so_far(void)
{
    struct traffic traffic = pool_traffic(engine.pool);
    return traffic.bytes_sent + traffic.bytes_received;
}

void allowance_note_checkpoint(struct context *context)
{
    context->flight.checkpoint_ns = clock_now_ns();
    context->flight.checkpoint_traffic = traffic_so_far();
}

static double storing_seconds(const struct context *context, struct journal_debt debt)
{
    return (double)(debt.dirty + debt.doubted) / STORED_BYTES_PER_S +
           (double)context->journal.root_count * SECONDS_PER_STORED_ROOT;
}

/* Whether it would take no more than `share` of the time since the last. */
static bool is_quick(const struct context *context, struct journal_debt debt, double share)
{
    struct link_quality link = gauge_read(context->flight.server->lane.session);
    double rate = link.down_bytes_per_s > 0 ? link.down_bytes_per_s
                  : link.up_bytes_per_s > 0 ? link.up_bytes_per_s
                                            : UNMEASURED_BYTES_PER_S;
    double seconds = storing_seconds(context, debt) + (double)debt.download / rate +
                     (list_empty(&context->journal.in_flight) ? link.round_trip_s : 0);
    return seconds <= share * clock_seconds(clock_now_ns() - context->flight.checkpoint_ns);
}

static bool is_due(const struct context *context, struct journal_debt debt)
{
    const struct journal *journal = &context->journal;
    /* Once the program has seen a part of one outcome, a replay must not give it the rest of
     * another. */
    if (journal->shows_variation || journal->lends_memory || debt.dirty + debt.doubted == 0)
        return true;

    /* A round that reads all its results can leave them here too. When the link then fails or slows
     * down, nothing has to be replayed or fetched again. */
    if (debt.download == 0 &&
        storing_seconds(context, debt) <= STORING_SHARE * context->flight.last_wait_seconds)
        return true;
    if (deadline_applies(context) && journal->replay_seconds > SHORT_REPLAY_S &&
        is_quick(context, debt, STORING_SHARE))
        return true;

    /* Another batch like this one would overflow it; now, the reads in flight can still be used. */
    if (journal_is_full(journal,
                        debt.retained + journal->borrowed_bytes + journal->in_flight_bytes))
        return true;
    return journal->bytes >= WORTH_EMPTYING &&
           journal->bytes >= (uint64_t)debt.download * BYTES_PER_DOWNLOADED +
                                 (uint64_t)(debt.dirty + debt.doubted) * BYTES_PER_STORED;
}

static bool is_light(const struct context *context, struct journal_debt debt)
{
    size_t bytes =
        debt.download + (debt.doubted ? context->journal.root_count * WIRE_BYTES_PER_ROOT : 0);
    return (double)bytes <=
           CHECKPOINT_SHARE * (double)(traffic_so_far() - context->flight.checkpoint_traffic);
}

static bool is_allowed(const struct context *context, bool is_needed)
{
    const struct journal *journal = &context->journal;
    struct journal_debt debt = journal_debt(journal);
    if (debt.dirty + debt.doubted == 0)
        return true;
    if (context->devices.cannot_replay || engine.outage_seconds == 0 ||
        !server_works(context->flight.server))
        return false;
    if (is_needed && context->devices.has_met_drain)
        return true;

    bool is_pressing =
        is_needed || journal->replay_seconds > LONG_REPLAY_IN_BOUNDS * engine.journal_seconds;
    if (is_pressing && is_quick(context, debt, CHECKPOINT_SHARE))
        return true;
    if (!is_light(context, debt))
        return false;
    return is_pressing ||
           (journal->has_gap ? is_quick(context, debt, CHECKPOINT_SHARE) : is_due(context, debt));
}

static bool reserve_store(struct context *context)
{
    list_for_each (struct memory, root, &context->journal.roots, coherence.named) {
        bool may_change =
            root->coherence.dirty.count || (root->coherence.doubted_there.count && !root->stored);
        if (memory_is_wanted(root) && may_change && !context->store->reserve(root))
            return false;
    }
    return true;
}

bool allowance_wants_checkpoint(struct context *context, bool is_needed)
{
    if (context->local)
        return is_needed || is_due(context, journal_debt(&context->journal)) ||
               !offload_return_memory(context);

    if (is_allowed(context, is_needed) && reserve_store(context))
        return true;
    /* The wait will find a lost server, and the journal must be whole for the next. */
    if (!server_works(context->flight.server) || (!is_needed && offload_return_memory(context)))
        return false;
    if (!is_needed && is_allowed(context, true) && reserve_store(context))
        return true;
    if (!context->journal.has_gap)
        log_info("the program's state is too large to keep a copy of; until it is not, a lost "
                 "server is an error");
    journal_begin_gap(&context->journal);
    return false;
}

void allowance_note_job(struct context *context, const struct job *job)
{
    /* Neither addresses nor a program's variables would be the same on another worker. */
    if (job->kernel && !context->devices.cannot_replay &&
        (job->kernel->build->obstacle || job->kernel->habits & HABIT_ADDRESSES)) {
        log_info("kernel \"%s\" cannot be replayed, as %s; a lost server is now an error",
                 job->kernel->history->name,
                 reason_words(job->kernel->build->obstacle ? job->kernel->build->obstacle
                                                           : REASON_ADDRESSES));
        context->devices.cannot_replay = true;
    }
    if ((context->devices.cannot_replay || engine.outage_seconds == 0) && !context->journal.has_gap)
        journal_begin_gap(&context->journal);
}
