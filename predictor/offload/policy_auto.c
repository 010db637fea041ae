#include "predictor/offload/policy_auto.h"

#include "predictor/offload/guard.h"
#include "predictor/offload/moves.h"

#include <math.h>

#define EXPLORING_SHARE 0.02 /* of all work */
/* Another place is tried only if it might cost this share or less. */
#define EXPLORING_PROMISE 0.8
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

static bool is_worth_building(const struct outlook *outlook, const struct forecast *forecast,
                              double local_seconds)
{
    return local_seconds >= MAX(WORK_BEFORE_BUILDING, outlook->knowledge->asking) &&
           moves_one_is_in_sight(outlook, forecast);
}

/* Asks for the probe or the build whose lack keeps heavy work here. Returns whether what is
 * missing could change the decision. */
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
    return reason == SCHEDULER_REASON_LINK_UNKNOWN;
}

static double affordable_wait(const struct outlook *outlook, double seconds)
{
    return outlook->guard ? guard_limit_wait(outlook->guard, seconds, outlook->now) : seconds;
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
    double gain = (local->cost - there->cost) * moves_rounds_ahead(outlook, forecast);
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
    double saved = outlook->guard ? guard_savings(outlook->guard) : 0;
    decision->build_patience += affordable_wait(outlook, share * local->seconds) +
                                2 * local->entry_cost + MIN(saved, local->seconds);
}

void auto_decide(const struct outlook *outlook, const struct forecast *forecast,
                 struct scheduler_decision *decision)
{
    const struct scheduler_batch *batch = outlook->batch;
    int present = forecast_present(batch, outlook->track);
    bool all_known = forecast->first_unknown == batch->launch_count;
    decision->place = moves_choose_place(outlook, forecast, present);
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
        decision->patience = affordable_wait(outlook, MIN(patience, MOST_PATIENCE));
    if (!all_known) {
        decision->reason = SCHEDULER_REASON_MEASURING;
        decision->measure_first = forecast->first_unknown + 1;
    }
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
        kernel->direct_items =
            direct || leaves ? MAX(kernel->direct_items, batch->launches[i].work_items) : 0;
        kernel->direct_seconds = direct   ? MAX(1.1 * seconds, ALWAYS_DIRECT_SECONDS)
                                 : leaves ? seconds / BALLAST_FACTOR
                                          : 0;
        kernel->direct_reason = leaves ? SCHEDULER_REASON_TOO_LIGHT : reason;
        kernel->last_direct.seconds = 0;
        kernel->has_gone |= pays && place != SCHEDULER_LOCAL;
        kernel->worth_building =
            kernel->has_gone ||
            (pays && !leaves &&
             (kernel->worth_building ||
              is_worth_building(outlook, forecast, MAX(seconds, kernel->local_seconds))));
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
        moves_note_made(track, taken->server, outlook->start);
    if (taken->server != 0 && !findings->cold)
        track->profit += local->cost - taken->cost;
    track->ended = outlook->now;
    track->batches++;
    double spared = taken->server != 0 ? local->device_seconds : 0;
    if (taken->server == 0 && track->placed == 0)
        track->newcomer = 0;
    if (taken->server != 0 && outlook->guard)
        guard_credit(outlook->guard, track, spared, taken->seconds);
    moves_note_missed(track, &forecast, outcome->place);
    judge_kernels(outlook, &forecast, outcome->place);
    outlook->knowledge->credit += EXPLORING_SHARE * taken->cost;

    if (link_matters(&forecast, outcome->place))
        outlook->knowledge->link_mattered = outlook->now;
    return spared;
}

enum scheduler_route auto_route(struct known_kernel *kernel, const struct scheduler_launch *launch,
                                enum scheduler_reason *reason)
{
    /* Its steps may each look light, and yet add up. */
    if (kernel->direct_seconds == 0 || launch->work_items / 2 > kernel->direct_items)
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
