#include "predictor/offload/guard.h"

#include "common/macros.h"

#define SHARE_AT_RISK 0.03
/* Less is what any trial costs. */
#define PETTY_SECONDS 0.25
#define LEAST_BATCHES 2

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
    *guard = (struct guard){inherited, inherited, now};
}

void guard_enter(struct guard *guard, struct scheduler_track *track, double seconds)
{
    guard->debt += seconds;
    guard->lasting_debt += track->is_cold ? 0 : seconds;
    track->balance -= track->batches > 1 ? seconds : 0;
}

/* What it took to move is spent either way, so a stay is judged by what has come since. */
bool guard_allows(struct guard *guard, const struct scheduler_track *track, double now)
{
    pay_off(guard, now);
    if (lasting_loss(guard) <= PETTY_SECONDS)
        return true;
    return track->server &&
           (track->batches <= LEAST_BATCHES ||
            -track->balance <= MAX(PETTY_SECONDS, SHARE_AT_RISK * (now - track->moved)));
}

double guard_bequest(struct guard *guard, double now)
{
    pay_off(guard, now);
    return MAX(lasting_loss(guard), 0);
}
