#include "predictor/offload/policy_auto.h"

#include "predictor/offload/guard.h"

#include <math.h>

#define MOVE_MARGIN 0.02 /* of a round's cost: less is noise */
#define CLEAR_GAIN 0.5   /* of it, too */
#define PETTY_PROMISE 0.25
#define EXPLORING_SHARE 0.02 /* of all work */
/* Another place is tried only if it might cost this share or less. */
#define EXPLORING_PROMISE 0.8
#define LOSS_TO_DOUBT 4.0
#define DOUBT_GROWTH 3.0
#define DOUBT_FADING 0.7
#define PATIENCE_SHARE 0.1
/* A guess from a kernel's loops errs towards light. */
#define GUESSED_PATIENCE_SHARE 0.5
#define KEPT_PATIENCE_SHARE 0.25
/* While a server builds, a longer batch runs here in slices of this length. */
#define SLICE_SECONDS 0.1
#define LEAST_PATIENCE 0.01
#define MOST_PATIENCE 1.0
/* Holding a batch costs little, but something: lighter ones are not worth it. */
#define ALWAYS_DIRECT_SECONDS 0.5e-3
#define MOST_DIRECT_SECONDS 20e-3
#define ALWAYS_TIMED_SECONDS 0.5e-3
#define TIMING_INTERVAL 64
#define BALLAST_FACTOR 8
/* A build may begin with a question to the local compiler, which takes at least this long. */
#define WORK_BEFORE_BUILDING 0.4
/* It begins this long before the move that needs it. */
#define BUILD_LEAD_SECONDS 3.0
#define BUILD_LEAD_ROUNDS 2

/* How many more such rounds to count on. The program's last run is a guide only to the first move:
 * two kernels that both counted on it could send the work back and forth. */
static double rounds_ahead(const struct outlook *outlook, const struct forecast *forecast)
{
    const struct known_kernel *kernel = forecast->heaviest;
    if (outlook->track->has_moved || !kernel)
        return 1;
    return MAX(kernel->rounds_last_run - kernel->rounds, 1);
}

/* A dear departure for a narrow gain risks far more than it can win, so such a gain counts for
 * less.
 */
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
    double ahead = MAX(gain * (rounds_ahead(outlook, forecast) - 1), track->has_moved ? 0 : regret);
    if (gain > 0)
        worth += trust(regret + ahead, from, to);
    return to->server ? worth - track->doubt : worth;
}

/* Unless the last run shows that the loop goes on, the past is all that speaks for a move. */
static bool may_count_on_past(const struct outlook *outlook, const struct forecast *forecast,
                              const struct prospect *from, const struct prospect *to)
{
    const struct known_kernel *kernel = forecast->heaviest;
    double stake = to->entry_cost + to->cost - from->cost;
    return !to->server || !outlook->guard ||
           (kernel && kernel->rounds_last_run > 2 * kernel->rounds) ||
           guard_may_stake(outlook->guard, stake, outlook->now);
}

/* The same rule for each kernel by itself, so that a light one is not compiled on the strength of
 * what heavy ones promise. */
static bool repays_first_launch(const struct outlook *outlook, const struct forecast *forecast,
                                int place)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL),
                          *there = forecast_at(forecast, place);
    const struct known_kernel *kernel = forecast->heaviest;
    double rounds = 1 + (kernel ? 2 * (kernel->rounds + kernel->rounds_last_run) : 0);
    const struct prospect *present =
        forecast_at(forecast, forecast_present(outlook->batch, outlook->track));
    double gain = MAX(local->cost, present->cost) + 2 * local->entry_cost - there->cost;
    return there->first_cost == 0 || rounds * gain >= there->first_cost;
}

static int choose_place(const struct outlook *outlook, const struct forecast *forecast, int present)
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
            repays_first_launch(outlook, forecast, place)) {
            best = place;
            most = worth;
        }
    }
    return repays_first_launch(outlook, forecast, best) ? best : SCHEDULER_LOCAL;
}

/* Returns a place that may be much better than it looks, if the credit covers its not being. */
static int choose_trial(const struct outlook *outlook, const struct forecast *forecast, int present)
{
    const struct prospect *here = forecast_at(forecast, present);
    int best = present;
    double longest_unused = -1;
    for (int place = SCHEDULER_LOCAL; place < forecast->server_count; place++) {
        const struct prospect *there = forecast_at(forecast, place);
        /* The way back is taken to cost as much as the way there. */
        double stake = MAX(there->cost - here->cost, here->cost) + 2 * there->entry_cost;
        double unused = outlook->now - there->last_ran;
        bool has_disappointed = there->cost < here->cost && outlook->track->doubt > 0;
        if (place != present && !has_disappointed && !there->is_shunned &&
            there->least_cost < EXPLORING_PROMISE * here->cost &&
            stake <= outlook->knowledge->credit && unused > longest_unused) {
            best = place;
            longest_unused = unused;
        }
    }
    return best;
}

static enum scheduler_reason why_local(const struct forecast *forecast)
{
    if (forecast->server_count == 0)
        return SCHEDULER_REASON_NO_SERVER;
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL);
    const struct prospect *server = forecast_at(forecast, forecast_best_server(forecast));
    if (local->cost <= server->fixed_cost)
        return SCHEDULER_REASON_TOO_LIGHT;
    if (server->is_shunned)
        return SCHEDULER_REASON_SERVER_LATE;
    if (local->cost <= server->cost - server->transfer_cost)
        return SCHEDULER_REASON_SERVER_TOO_SLOW;
    if (!server->link_is_known)
        return SCHEDULER_REASON_LINK_UNKNOWN;
    return local->cost <= server->cost ? SCHEDULER_REASON_LINK_TOO_SLOW
                                       : SCHEDULER_REASON_MOVE_TOO_DEAR;
}

static enum scheduler_reason why(const struct outlook *outlook, const struct forecast *forecast,
                                 int place)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL);
    const struct prospect *server =
        forecast_at(forecast, place == SCHEDULER_LOCAL ? forecast_best_server(forecast) : place);
    bool by_energy = outlook->power != &power_profile_flat;
    if (place == SCHEDULER_LOCAL)
        return by_energy && server->seconds < local->seconds && server->cost > local->cost
                   ? SCHEDULER_REASON_SAVES_ENERGY
                   : why_local(forecast);
    if (forecast->guessed)
        return SCHEDULER_REASON_LOOKS_HEAVY;
    if (server->cost >= local->cost)
        return SCHEDULER_REASON_FOLLOWS_DATA;
    return by_energy ? SCHEDULER_REASON_SAVES_ENERGY : SCHEDULER_REASON_FASTER;
}

/* A move that is too great a stake for this run counts, since the next will want the build. */
static bool is_move_in_sight(const struct outlook *outlook, const struct forecast *forecast)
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

static bool is_worth_building(const struct outlook *outlook, const struct forecast *forecast,
                              double local_seconds)
{
    return local_seconds >= MAX(WORK_BEFORE_BUILDING, outlook->knowledge->asking) &&
           is_move_in_sight(outlook, forecast);
}

/* Asks for the probe or the build whose lack keeps heavy work here. Returns whether there is
 * anything to wait for. */
static bool prepare_for_server(const struct outlook *outlook, const struct forecast *forecast,
                               enum scheduler_reason reason)
{
    const struct scheduler_batch *batch = outlook->batch;
    bool is_heavy =
        is_worth_building(outlook, forecast, forecast_at(forecast, SCHEDULER_LOCAL)->seconds);
    if (reason == SCHEDULER_REASON_NO_SERVER)
        return true;
    if (reason != SCHEDULER_REASON_LINK_UNKNOWN &&
        (reason != SCHEDULER_REASON_MOVE_TOO_DEAR || !is_heavy ||
         batch->servers[forecast_best_server(forecast)].missing_builds == 0))
        return false;
    outlook->knowledge->link_mattered = outlook->now;
    for (size_t i = 0; is_heavy && i < batch->launch_count; i++) {
        struct known_kernel *kernel =
            knowledge_find_kernel(outlook->knowledge, batch->launches[i].kernel);
        if (kernel)
            kernel->worth_building = true;
    }
    return true;
}

/* A server soon has a build that it has kept, and work that begins here leaves data to send. So
 * that is waited for once, for a share of what the last run promises. */
static double take_patience_for_kept(const struct outlook *outlook, const struct forecast *forecast,
                                     int place)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL),
                          *there = forecast_at(forecast, place);
    struct known_kernel *kernel = forecast->heaviest;
    if (outlook->batch->servers[place].missing_builds == 0 || !kernel || kernel->was_awaited ||
        !knowledge_find_kernel_on(kernel, there->server))
        return 0;
    kernel->was_awaited = true;
    double gain = (local->cost - there->cost) * rounds_ahead(outlook, forecast);
    return gain > 0 ? MIN(KEPT_PATIENCE_SHARE * gain, MOST_PATIENCE) : 0;
}

/* Waiting may be in vain, so it gets a share of the work's time, and what leaving a server would
 * cost. A batch that can be begun here need not wait at all. */
static void allow_for_building(const struct outlook *outlook, const struct forecast *forecast,
                               struct scheduler_decision *decision)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL);
    decision->build_patience = take_patience_for_kept(outlook, forecast, decision->place);
    if (local->entry_cost == 0 && local->seconds > 2 * SLICE_SECONDS &&
        batch_launch_count(outlook->batch) > 1) {
        decision->meanwhile = SLICE_SECONDS / local->seconds;
        return;
    }
    double share = forecast->guessed ? GUESSED_PATIENCE_SHARE : PATIENCE_SHARE;
    double saved = outlook->guard ? MAX(-outlook->guard->debt, 0) : 0;
    decision->build_patience +=
        share * local->seconds + 2 * local->entry_cost + MIN(saved, local->seconds);
}

void auto_decide(const struct outlook *outlook, const struct forecast *forecast,
                 struct scheduler_decision *decision)
{
    const struct scheduler_batch *batch = outlook->batch;
    int present = forecast_present(batch, outlook->track);
    bool all_known = forecast->first_unknown == batch->launch_count;
    decision->place = choose_place(outlook, forecast, present);
    decision->reason = why(outlook, forecast, decision->place);
    if (decision->place == present && all_known) {
        decision->place = choose_trial(outlook, forecast, present);
        if (decision->place != present)
            decision->reason = SCHEDULER_REASON_EXPLORING;
    }
    if (decision->place != SCHEDULER_LOCAL && outlook->guard &&
        !guard_allows(outlook->guard, outlook->track,
                      forecast_at(forecast, SCHEDULER_LOCAL)->entry_cost, outlook->now)) {
        *decision = (struct scheduler_decision){.place = SCHEDULER_LOCAL,
                                                .reason = SCHEDULER_REASON_WAS_LOSING};
        return;
    }
    if (decision->place != SCHEDULER_LOCAL) {
        allow_for_building(outlook, forecast, decision);
        return;
    }

    double patience = PATIENCE_SHARE * forecast_at(forecast, SCHEDULER_LOCAL)->seconds;
    if (patience >= LEAST_PATIENCE && prepare_for_server(outlook, forecast, decision->reason))
        decision->patience = MIN(patience, MOST_PATIENCE);
    if (!all_known) {
        decision->reason = SCHEDULER_REASON_MEASURING;
        decision->measure_first = forecast->first_unknown + 1;
    }
}

/* Forecasts can be wrong in ways that only running shows. Each stay on a server that made a loss
 * multiplies what the next must promise, so the work does not bounce. */
static void note_move(struct scheduler_track *track, uint64_t server, double now)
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

static void note_regret(struct scheduler_track *track, const struct forecast *forecast, int place)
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

static bool could_go_direct(const struct forecast *forecast)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL);
    bool direct = local->seconds <= MOST_DIRECT_SECONDS || forecast->server_count > 0;
    for (int place = 0; place < forecast->server_count; place++) {
        const struct prospect *server = forecast_at(forecast, place);
        /* A link's bandwidth may change at any time; a round trip remains. */
        double least = local->seconds <= MOST_DIRECT_SECONDS ? MIN(server->least_cost, server->cost)
                                                             : server->fixed_cost;
        direct &= local->cost <= least;
    }
    return direct || local->seconds <= ALWAYS_DIRECT_SECONDS;
}

static bool could_pay(const struct forecast *forecast)
{
    const struct prospect *local = forecast_at(forecast, SCHEDULER_LOCAL);
    bool could = forecast->server_count == 0 && local->seconds > MOST_DIRECT_SECONDS;
    for (int place = 0; place < forecast->server_count; place++) {
        const struct prospect *server = forecast_at(forecast, place);
        could |= local->cost > server->cost - (server->link_is_known ? 0 : server->transfer_cost);
    }
    return could;
}

/* A trifle that names far more memory than any real work in its batch, as a look-up in a large
 * table does, only makes the batch dear to move. */
static bool is_ballast(const struct scheduler_batch *batch, const struct scheduler_launch *launch)
{
    if (launch->seconds <= 0 || launch->seconds > ALWAYS_DIRECT_SECONDS)
        return false;
    uint64_t most = 0;
    for (size_t i = 0; i < batch->launch_count; i++) {
        if (batch->launches[i].seconds > ALWAYS_DIRECT_SECONDS)
            most = MAX(most, batch->launches[i].memory_bytes);
    }
    return most > 0 && launch->memory_bytes / BALLAST_FACTOR > most;
}

static void judge_kernels(const struct outlook *outlook, const struct forecast *forecast, int place)
{
    const struct scheduler_batch *batch = outlook->batch;
    bool direct = place == SCHEDULER_LOCAL && could_go_direct(forecast), pays = could_pay(forecast);
    enum scheduler_reason reason = why(outlook, forecast, SCHEDULER_LOCAL);
    double seconds = forecast_at(forecast, SCHEDULER_LOCAL)->seconds;
    for (size_t i = 0; i < batch->launch_count; i++) {
        struct known_kernel *kernel =
            knowledge_find_kernel(outlook->knowledge, batch->launches[i].kernel);
        if (!kernel)
            continue;
        /* Only a batch's first launch can leave it without splitting it. */
        bool leaves = i == 0 && place == SCHEDULER_LOCAL && is_ballast(batch, batch->launches);
        kernel->direct_seconds = direct   ? MAX(1.1 * seconds, ALWAYS_DIRECT_SECONDS)
                                 : leaves ? seconds / BALLAST_FACTOR
                                          : 0;
        kernel->direct_reason = leaves ? SCHEDULER_REASON_TOO_LIGHT : reason;
        kernel->last_direct.seconds = 0;
        kernel->worth_building =
            pays && !leaves &&
            (kernel->worth_building || place != SCHEDULER_LOCAL ||
             is_worth_building(outlook, forecast, MAX(seconds, kernel->local_seconds)));
    }
}

/* Whether a server that was not used could win on a better link. */
static bool link_matters(const struct forecast *forecast, int taken)
{
    double cost = forecast_at(forecast, taken)->cost, bar = EXPLORING_PROMISE * cost;
    bool matters = forecast->server_count == 0 && cost > MOST_DIRECT_SECONDS;
    for (int place = 0; place < forecast->server_count; place++) {
        const struct prospect *server = forecast_at(forecast, place);
        /* One that is worth a trial as it is waits for that, not for a better link. */
        double hope =
            server->link_is_known && server->least_cost < bar ? server->cost : server->least_cost;
        matters |= place != taken && hope - server->transfer_cost < bar;
    }
    return matters;
}

double auto_review(const struct outlook *outlook, struct scheduler_track *track,
                   const struct scheduler_outcome *outcome, const struct findings *findings)
{
    struct forecast forecast;
    forecast_make(outlook, &forecast);
    const struct prospect *local = forecast_at(&forecast, SCHEDULER_LOCAL);
    const struct prospect *taken = forecast_at(&forecast, outcome->place);
    if (taken->server != track->server)
        note_move(track, taken->server, outlook->start);
    if (taken->server != 0 && !findings->cold)
        track->profit += local->cost - taken->cost;
    track->ended = outlook->now;
    track->batches++;
    double spared = taken->server != 0 ? local->device_seconds : 0;
    if (taken->server == 0 && track->placed == 0)
        track->newcomer = 0;
    if (taken->server != 0 && outlook->guard)
        guard_credit(outlook->guard, track, spared, taken->seconds);
    note_regret(track, &forecast, outcome->place);
    judge_kernels(outlook, &forecast, outcome->place);
    outlook->knowledge->credit += EXPLORING_SHARE * taken->cost;

    if (link_matters(&forecast, outcome->place))
        outlook->knowledge->link_mattered = outlook->now;
    return spared;
}

enum scheduler_route auto_route(struct known_kernel *kernel, const struct scheduler_launch *launch,
                                enum scheduler_reason *reason)
{
    if (kernel->direct_seconds == 0)
        return SCHEDULER_HOLD;
    bool novel = false;
    if (kernel->last_direct.seconds == 0 || !point_is_shared(launch, &kernel->last_direct)) {
        struct launch_point shape = launch_point_of(launch);
        struct timing timing = timings_predict(&kernel->local, &shape);
        if (timing.seconds == 0 || timing.seconds > kernel->direct_seconds)
            return SCHEDULER_HOLD;
        kernel->last_direct = *launch;
        kernel->last_direct.seconds = timing.seconds;
        novel = timing.distance > 0.1f;
    }
    *reason = kernel->direct_reason;
    if (!novel && kernel->last_direct.seconds < ALWAYS_TIMED_SECONDS &&
        ++kernel->untimed < TIMING_INTERVAL)
        return SCHEDULER_DIRECT;
    kernel->untimed = 0;
    return SCHEDULER_DIRECT_TIMED;
}
