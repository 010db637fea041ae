#include "predictor/offload/moves.h"

#include "predictor/offload/guard.h"

#define MOVE_MARGIN 0.02 /* of a round's cost: less is noise */
#define CLEAR_GAIN 0.5   /* of it, too */
#define PETTY_PROMISE 0.25
#define LOSS_TO_DOUBT 4.0
#define DOUBT_GROWTH 3.0
#define DOUBT_FADING 0.7
/* A build begins this long before the move that needs it. */
#define BUILD_LEAD_SECONDS 3.0
#define BUILD_LEAD_ROUNDS 2

/* The first batches to go may still be on their way. */
static bool has_moved(const struct scheduler_track *track)
{
    return track->has_moved || track->placed;
}

/* The program's last run is a guide only to the first move: two kernels that both counted on it
 * could send the work back and forth. */
double moves_rounds_ahead(const struct outlook *outlook, const struct forecast *forecast)
{
    return has_moved(outlook->track) ? 1 : MAX(forecast->rounds_last_run - forecast->rounds, 1);
}

/* A dear departure for a narrow gain risks far more than it can win, so that counts for less. */
static double trust(double promise, const struct prospect *from, const struct prospect *to)
{
    if (from->server || promise <= PETTY_PROMISE)
        return promise;
    double clarity = MIN((from->cost - to->cost) / (CLEAR_GAIN * from->cost), 1);
    return PETTY_PROMISE + clarity * clarity * (promise - PETTY_PROMISE);
}

/* What staying away from `to` has cost lately. A batch that is cheaper to send than the others gets
 * only its share of that, or it would go alone and have to come back. */
static double regret_over(const struct scheduler_track *track, const struct prospect *to)
{
    if (track->rival != to->server)
        return 0;
    bool is_cheaper = to->server && to->entry_cost < track->price;
    return is_cheaper ? track->regret * to->entry_cost / track->price : track->regret;
}

/* The rent-or-buy rule: move once staying has cost as much as moving would. Whenever the program
 * ends, at most the price of the move has been lost. The first move also counts on the loop's
 * lasting as long again. */
static double worth_of_move(const struct outlook *outlook, const struct forecast *forecast,
                            const struct prospect *from, const struct prospect *to, double regret)
{
    const struct scheduler_track *track = outlook->track;
    double gain = from->cost - to->cost;
    double worth = gain + from->entry_cost - to->entry_cost - MOVE_MARGIN * from->cost;
    double ahead =
        MAX(gain * (moves_rounds_ahead(outlook, forecast) - 1), has_moved(track) ? 0 : regret);
    if (gain > 0)
        worth += trust(regret + ahead, from, to);
    return to->server ? worth - track->doubt : worth;
}

/* The last run may show that most of the loop is still ahead, or that it is about to end. Otherwise
 * the past is all that speaks for a move. A batch that is far cheaper to send is no use there
 * without the others, so their price is at stake. */
static bool may_count_on_past(const struct outlook *outlook, const struct forecast *forecast,
                              const struct prospect *from, const struct prospect *to)
{
    if (!to->server || !outlook->guard || forecast->rounds_last_run > 2 * forecast->rounds)
        return true;
    if (forecast->rounds < forecast->rounds_last_run && !has_moved(outlook->track))
        return false;
    double price = outlook->track->price;
    double stake = (to->entry_cost < price / 2 ? price : to->entry_cost) + to->cost - from->cost;
    return guard_may_stake(outlook->guard, stake, outlook->now);
}

/* The same rule for each kernel by itself, so that a light one is not compiled on the strength of
 * what heavy ones promise. */
static bool repays_first_launch(const struct outlook *outlook, const struct forecast *forecast,
                                int place)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL),
                          *there = forecast_at(forecast, place);
    double rounds = 1 + 2 * (forecast->rounds + forecast->rounds_last_run);
    const struct prospect *present =
        forecast_at(forecast, forecast_present(outlook->batch, outlook->track));
    double gain = MAX(local->cost, present->cost) + 2 * local->entry_cost - there->cost;
    return there->first_cost == 0 || rounds * gain >= there->first_cost;
}

static bool needs_minor_build(const struct outlook *outlook, const struct forecast *forecast,
                              int place)
{
    return outlook->batch->servers[place].missing_builds > 0 && forecast->heaviest &&
           knowledge_is_minor(outlook->knowledge, forecast->heaviest,
                              forecast_at(forecast, SCHEDULER_LOCAL)->seconds);
}

int moves_choose_place(const struct outlook *outlook, const struct forecast *forecast, int present)
{
    int best = present;
    double most = 0;
    for (int place = SCHEDULER_LOCAL; place < forecast->server_count; place++) {
        const struct prospect *from = forecast_at(forecast, present),
                              *to = forecast_at(forecast, place);
        double regret =
            may_count_on_past(outlook, forecast, from, to) ? regret_over(outlook->track, to) : 0;
        double worth = worth_of_move(outlook, forecast, from, to, regret);
        if (place != present && worth > most && !to->is_shunned &&
            repays_first_launch(outlook, forecast, place) &&
            !(present == SCHEDULER_LOCAL && needs_minor_build(outlook, forecast, place))) {
            best = place;
            most = worth;
        }
    }
    return repays_first_launch(outlook, forecast, best) ? best : SCHEDULER_LOCAL;
}

/* A move that is too great a stake for this run counts, since the next will want the build. */
bool moves_one_is_in_sight(const struct outlook *outlook, const struct forecast *forecast)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL);
    double rounds = MAX(BUILD_LEAD_ROUNDS, BUILD_LEAD_SECONDS / local->seconds);
    bool is_in_sight = forecast->server_count == 0;
    for (int place = 0; place < forecast->server_count; place++) {
        const struct prospect *server = forecast_at(forecast, place);
        double regret = regret_over(outlook->track, server) + rounds * (local->cost - server->cost);
        is_in_sight |= server->upload_cost <= PETTY_PROMISE ||
                       worth_of_move(outlook, forecast, local, server, regret) > 0;
    }
    return is_in_sight;
}

/* Forecasts can be wrong in ways that only running shows. Each stay on a server that made a loss
 * multiplies what the next must promise, so the work does not bounce. */
void moves_note_made(struct scheduler_track *track, uint64_t server, double now)
{
    if (track->server != 0)
        track->doubt =
            track->profit < 0 ? DOUBT_GROWTH * track->doubt - LOSS_TO_DOUBT * track->profit : 0;
    track->has_moved = true;
    track->moved = now;
    track->regret = track->profit = track->balance = 0;
    track->batches = 0;
    track->server = server;
}

void moves_note_missed(struct scheduler_track *track, const struct forecast *forecast, int place)
{
    const struct prospect *best = NULL, *taken = forecast_at(forecast, place);
    for (int other = SCHEDULER_LOCAL; other < forecast->server_count; other++) {
        if (other != place && (!best || forecast_at(forecast, other)->cost < best->cost))
            best = forecast_at(forecast, other);
    }
    if (!best)
        return;
    /* A loss that the forecast has come to explain is no reason for doubt. */
    if (place == SCHEDULER_LOCAL && best->cost > taken->cost)
        track->doubt *= DOUBT_FADING;
    track->rival = best->server;
    if (best->server && !best->link_is_known)
        return;
    double missed = taken->cost - best->cost;
    track->regret = MAX(track->regret + missed, 0);
    if (missed > 0)
        track->price += (best->entry_cost - track->price) * missed / track->regret;
}
