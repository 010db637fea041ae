#include "predictor/offload/guard.h"

#include "common/macros.h"

#define SHARE_AT_RISK 0.03
/* Less is what any trial costs. */
#define PETTY_SECONDS 0.25
#define LEAST_BATCHES 2
/* With less to begin with, short programs would gain nothing in their first run. */
#define FIRST_STAKE_SECONDS 2.0
#define SHARE_AT_STAKE 0.1
#define DEBT_TO_STOP_WAITING 1.0

static void pay_off(struct guard *guard, double now)
{
    double paid = SHARE_AT_RISK * MAX(now - guard->updated, 0);
    guard->debt -= MIN(paid, MAX(guard->debt, 0));
    guard->lasting_debt -= MIN(paid, MAX(guard->lasting_debt, 0));
    guard->updated = now;
}

static double lasting_loss(const struct guard *guard)
{
    return MIN(guard->lasting_debt, guard->debt);
}

void guard_open(struct guard *guard, double inherited, double now)
{
    *guard = (struct guard){inherited, inherited, now, now};
}

static bool has_run_on(const struct knowledge *knowledge, uint64_t kernel, uint64_t server)
{
    const struct known_kernel *known = knowledge_find_kernel(knowledge, kernel);
    return known && knowledge_find_kernel_on(known, server);
}

void guard_note_newcomers(struct scheduler_track *track, const struct knowledge *knowledge,
                          const struct scheduler_batch *batch)
{
    if (track->newcomer && has_run_on(knowledge, track->newcomer, track->server))
        track->newcomer = 0;
    for (size_t i = 0; track->placed && i < batch->launch_count; i++) {
        if (!has_run_on(knowledge, batch->launches[i].kernel, track->placed))
            track->newcomer = batch->launches[i].kernel;
    }
}

void guard_enter(struct guard *guard, struct scheduler_track *track, double seconds)
{
    guard->debt += seconds;
    guard->lasting_debt += track->newcomer ? 0 : seconds;
    track->balance -= track->batches > 1 ? seconds : 0;
}

void guard_credit(struct guard *guard, struct scheduler_track *track, double spared, double usual)
{
    guard_enter(guard, track, -spared);
    guard->lasting_debt += track->newcomer ? usual - spared : 0;
}

/* What it took to move is spent either way, so a stay is judged by what has come since. It is not
 * ended for a loss that is smaller than the price of ending it. */
bool guard_allows(struct guard *guard, const struct scheduler_track *track, double leaving,
                  double now)
{
    pay_off(guard, now);
    bool is_arriving = track->placed && track->placed != track->server;
    if (lasting_loss(guard) <= PETTY_SECONDS || is_arriving)
        return true;
    double bearable = MAX(PETTY_SECONDS + leaving, SHARE_AT_RISK * (now - track->moved));
    return track->server && (track->batches <= LEAST_BATCHES || -track->balance <= bearable);
}

double guard_savings(const struct guard *guard)
{
    return MAX(-guard->debt, 0);
}

bool guard_may_stake(const struct guard *guard, double seconds, double now)
{
    return seconds <=
           FIRST_STAKE_SECONDS + SHARE_AT_STAKE * (now - guard->opened) + guard_savings(guard);
}

void guard_enter_wait(struct guard *guard, double seconds)
{
    guard->debt += seconds;
}

double guard_limit_wait(struct guard *guard, double seconds, double now)
{
    pay_off(guard, now);
    return guard->debt < DEBT_TO_STOP_WAITING + 2 * seconds ? seconds : 0;
}

double guard_bequest(struct guard *guard, double now)
{
    pay_off(guard, now);
    return MAX(lasting_loss(guard), 0);
}
