#include "predictor/offload/forecast.h"

#include <math.h>

/* Until they are measured. The speed-up is hopeful, or no server would ever be tried. */
#define HOPED_SPEED_UP 8.0
/* One trial puts this right, while too low a guess would never be found out. */
#define UNTRIED_SPEED_UP 32.0
#define HOPED_SPEED_UP_OVER_RIVALS 2.0
#define ASSUMED_BUILD_SECONDS 0.7

#define BATCH_OVERHEAD_SECONDS 200e-6
#define BYTES_PER_LAUNCH 64.0
#define SECONDS_PER_LOOP_TURN 1e-9
#define LEAST_GUESS_SECONDS 0.1
/* A guess may be far too high, so it has to outweigh the transfers several times. */
#define GUESS_DISTRUST 4.0
#define FRESH_SECONDS 30.0
#define NEAR 0.5f
/* A kernel's first launches may be cold, or a loop's trivial first steps. Short ones cost nothing
 * to measure, so a few are before many others are placed by them. */
#define TRIAL_LAUNCHES 3
#define MOST_TRIAL_SECONDS 5e-3

/* One launch's times. */
struct estimate {
    double seconds[1 + SCHEDULER_MAX_SERVERS];
    double least_seconds[1 + SCHEDULER_MAX_SERVERS];
    bool unknown;
    bool doubtful;
    bool guessed;
};

double forecast_own_up_bytes(const struct scheduler_batch *batch)
{
    return (double)batch->written_bytes + BYTES_PER_LAUNCH * batch_launch_count(batch);
}

/* Where only the other side has seen these scalar arguments, it knows what they do to the time. */
static double borrow_trend(struct timing own, struct timing other, struct timings *others,
                           const struct launch_point *shape)
{
    if (own.seconds == 0 || other.seconds == 0 || other.distance >= own.distance ||
        fabsf(shape->axes[POINT_WORK_ITEMS] - own.nearest->shape.axes[POINT_WORK_ITEMS]) > NEAR)
        return own.seconds;
    struct timing at_own = timings_predict(others, &own.nearest->shape);
    if (at_own.seconds == 0 || at_own.distance >= own.distance)
        return own.seconds;
    return own.nearest->seconds * other.seconds / at_own.seconds;
}

static double speed_up_of(const struct known_server *server)
{
    return server->speed_up > 0 ? server->speed_up : HOPED_SPEED_UP;
}

/* Fills in what has been measured, leaving 0 elsewhere. Returns when the local time was. */
static double recall(const struct outlook *outlook, struct known_kernel *kernel,
                     const struct launch_point *shape, struct estimate *estimate)
{
    struct timing here = timings_predict(&kernel->local, shape);
    estimate->seconds[0] = here.seconds;
    for (size_t i = 0; i < outlook->batch->server_count; i++) {
        struct kernel_on_server *on =
            knowledge_find_kernel_on(kernel, outlook->batch->servers[i].id);
        if (!on)
            continue;
        struct timing there = timings_predict(&on->timings, shape);
        estimate->seconds[1 + i] = borrow_trend(there, here, &kernel->local, shape);
        if (there.distance < here.distance)
            estimate->seconds[0] = borrow_trend(here, there, &on->timings, shape);
    }
    return here.nearest ? here.nearest->when : -INFINITY;
}

static void estimate_launch(const struct outlook *outlook, struct known_server *const *servers,
                            const struct scheduler_launch *launch, struct estimate *estimate)
{
    size_t count = outlook->batch->server_count;
    struct known_kernel *kernel = knowledge_find_kernel(outlook->knowledge, launch->kernel);
    struct launch_point shape = launch_point_of(launch);
    *estimate = (struct estimate){0};
    double measured = kernel ? recall(outlook, kernel, &shape, estimate) : -INFINITY;

    double *local = &estimate->seconds[0], *remote = &estimate->seconds[1];
    for (size_t i = 0; i < count && *local == 0; i++)
        *local = remote[i] * speed_up_of(servers[i]);
    estimate->unknown = *local == 0;
    if (estimate->unknown && kernel && kernel->local.count == 0) {
        double guess = loops_turns(&kernel->loops, launch) * SECONDS_PER_LOOP_TURN;
        estimate->guessed = guess >= LEAST_GUESS_SECONDS;
        *local = estimate->guessed ? guess : 0;
    }

    estimate->doubtful = kernel && !kernel->local.inherited && kernel->server_count == 0 &&
                         kernel->local.launches < TRIAL_LAUNCHES && *local < MOST_TRIAL_SECONDS;

    double best_rival = INFINITY;
    for (size_t i = 0; i < count; i++)
        best_rival = remote[i] > 0 ? MIN(best_rival, remote[i]) : best_rival;

    /* A server may have been busy when it was measured; so may this machine, long ago. */
    estimate->least_seconds[0] = *local;
    for (size_t i = 0; i < count; i++) {
        double hope = *local / HOPED_SPEED_UP;
        bool is_untried = servers[i]->speed_up == 0 && isinf(best_rival);
        if (remote[i] == 0 && servers[i]->speed_up == 0)
            hope = MIN(hope, best_rival / HOPED_SPEED_UP_OVER_RIVALS);
        if (remote[i] == 0)
            remote[i] = *local / (is_untried ? UNTRIED_SPEED_UP : speed_up_of(servers[i]));
        estimate->least_seconds[1 + i] = MIN(remote[i], hope);
        if (outlook->now - measured > FRESH_SECONDS)
            estimate->least_seconds[0] = MIN(estimate->least_seconds[0], remote[i]);
    }
}

/* One large launch among many small ones is no loop of large ones. */
static double rounds_like(struct workload done, const struct scheduler_launch *launch)
{
    double items = launch_count(launch) * (double)launch->work_items;
    return done.items > 0 && items > 0 ? MIN(done.rounds, done.items / items) : done.rounds;
}

static void note_heaviest(struct forecast *forecast, struct known_kernel *kernel,
                          const struct scheduler_launch *launch)
{
    forecast->heaviest = kernel;
    forecast->rounds = kernel ? rounds_like(kernel->so_far, launch) : 0;
    forecast->rounds_last_run = kernel ? rounds_like(kernel->last_run, launch) : 0;
}

/* Leaves the hoped-for device times in `least_cost`. */
static void sum_launches(const struct outlook *outlook, struct known_server *const *servers,
                         struct forecast *forecast)
{
    const struct scheduler_batch *batch = outlook->batch;
    double longest = 0;
    for (size_t i = 0; i < batch->launch_count; i++) {
        const struct scheduler_launch *launch = &batch->launches[i];
        struct estimate estimate;
        estimate_launch(outlook, servers, launch, &estimate);
        bool has_sequel = launch->repeats > 0 || i + 1 < batch->launch_count;
        if (estimate.unknown || (estimate.doubtful && has_sequel))
            forecast->first_unknown = MIN(forecast->first_unknown, i);
        forecast->guessed |= estimate.guessed;
        if (launch_count(launch) * estimate.seconds[0] >= longest) {
            longest = launch_count(launch) * estimate.seconds[0];
            note_heaviest(forecast, knowledge_find_kernel(outlook->knowledge, launch->kernel),
                          launch);
        }
        for (size_t place = 0; place <= batch->server_count; place++) {
            struct prospect *prospect = &forecast->prospects[place];
            prospect->device_seconds += launch_count(launch) * estimate.seconds[place];
            prospect->least_cost += launch_count(launch) * estimate.least_seconds[place];
        }
    }
}

static double warm_up_seconds(const struct outlook *outlook, const struct scheduler_server *server,
                              const struct known_kernel *kernel)
{
    const struct kernel_on_server *on =
        kernel ? knowledge_find_kernel_on(kernel, server->id) : NULL;
    if (outlook->track->server == server->id || (on && on->warm))
        return 0;
    if (on && on->warm_up >= 0)
        return on->warm_up;
    /* Servers keep their builds, so a program that is run again and again pays for one only once.
     */
    bool builds = server->missing_builds > 0 && !(kernel && kernel->local.inherited);
    return FORECAST_WARM_UP_SECONDS + (builds ? ASSUMED_BUILD_SECONDS : 0);
}

static double first_launch_seconds(const struct outlook *outlook,
                                   const struct scheduler_server *server,
                                   const struct known_server *known)
{
    double seconds = 0;
    for (size_t i = 0; i < outlook->batch->launch_count; i++) {
        const struct known_kernel *kernel =
            knowledge_find_kernel(outlook->knowledge, outlook->batch->launches[i].kernel);
        if (!kernel || !knowledge_find_kernel_on(kernel, server->id))
            seconds = MAX(known->first_launch, FORECAST_WARM_UP_SECONDS);
    }
    double build = MAX(ASSUMED_BUILD_SECONDS, outlook->knowledge->asking);
    return seconds > 0 ? seconds + server->missing_builds * build : 0;
}

static double weigh(const struct power_profile *power, double waiting, double sending,
                    double receiving)
{
    return (power->waiting * waiting + power->sending * sending + power->receiving * receiving) /
           power->computing;
}

/* Work that follows other work closely cuts the radio's tail short. */
static double tail_cost(const struct outlook *outlook)
{
    const struct power_profile *power = outlook->power;
    double idle = MAX(outlook->start - outlook->track->ended, 0);
    return power->tail * MIN(power->tail_seconds, idle) / power->computing;
}

/* The habit may come from another size, so a batch's own reads are believed unless more usually
 * follow them. */
static double bytes_read(const struct scheduler_batch *batch, const struct habit *habit,
                         double memory)
{
    double own = (double)batch->read_bytes, further = MAX(memory * habit->read - own, 0);
    return own + further * (own > 0 ? MIN(habit->reads, 1) : 1);
}

static void price_server(const struct outlook *outlook, const struct scheduler_server *server,
                         const struct known_server *known, double distrust,
                         struct prospect *prospect)
{
    const struct link_belief *link = &known->link;
    const struct scheduler_batch *batch = outlook->batch;
    const struct scheduler_launch *last = &batch->launches[batch->launch_count - 1];
    const struct known_kernel *kernel = knowledge_find_kernel(outlook->knowledge, last->kernel);
    const struct habit habit =
        kernel ? kernel->habit : (struct habit){.sent_share = 1, .received_share = 1};

    double memory = (double)last->memory_bytes;
    double recurring = MAX((double)outlook->written_before, memory * habit.reuploaded);
    double up_bytes = forecast_own_up_bytes(batch) + recurring;
    double down_bytes = bytes_read(batch, &habit, memory) + (double)batch->checkpoint_bytes;
    double sending = link_belief_up_seconds(link, up_bytes * habit.sent_share);
    double receiving = link_belief_down_seconds(link, down_bytes * habit.received_share);
    double round_trips = 1 + habit.reads + (batch->checkpoint_bytes > 0);
    double latency = round_trips * (server->round_trip + BATCH_OVERHEAD_SECONDS);

    const struct power_profile *power = outlook->power;
    prospect->server = server->id;
    prospect->last_ran = known->last_ran;
    prospect->link_is_known = link->up_rate > 0;
    prospect->is_shunned = outlook->now < known->shunned_until;
    prospect->seconds = prospect->device_seconds + latency + sending + receiving;
    prospect->fixed_cost = weigh(power, latency, 0, 0) + tail_cost(outlook);
    prospect->transfer_cost = distrust * weigh(power, 0, sending, receiving);
    double link_cost = prospect->fixed_cost + prospect->transfer_cost;
    prospect->cost = link_cost + weigh(power, prospect->device_seconds, 0, 0);
    prospect->least_cost = link_cost + weigh(power, prospect->least_cost, 0, 0);

    prospect->first_cost = weigh(power, first_launch_seconds(outlook, server, known), 0, 0);
    double uploading =
        link_belief_up_seconds(link, MAX((double)server->upload_bytes - recurring, 0));
    prospect->upload_cost = weigh(power, 0, distrust * uploading, 0);
    prospect->entry_cost =
        prospect->upload_cost + weigh(power, warm_up_seconds(outlook, server, kernel), 0, 0);
}

/* Data that is on a server has to come back for the work to go anywhere else. */
static void price_leaving(const struct outlook *outlook, struct known_server *const *servers,
                          struct forecast *forecast)
{
    const struct scheduler_batch *batch = outlook->batch;
    int present = forecast_present(batch, outlook->track);
    if (present == SCHEDULER_LOCAL || batch->download_bytes == 0)
        return;
    double cost =
        weigh(outlook->power, batch->servers[present].round_trip, 0,
              link_belief_down_seconds(&servers[present]->link, (double)batch->download_bytes));
    for (int place = SCHEDULER_LOCAL; place < forecast->server_count; place++)
        forecast->prospects[place - SCHEDULER_LOCAL].entry_cost += place == present ? 0 : cost;
}

void forecast_make(const struct outlook *outlook, struct forecast *forecast)
{
    const struct scheduler_batch *batch = outlook->batch;
    struct known_server *servers[SCHEDULER_MAX_SERVERS];
    *forecast = (struct forecast){.server_count = (int)batch->server_count,
                                  .first_unknown = batch->launch_count};
    for (size_t i = 0; i < batch->server_count; i++) {
        servers[i] = knowledge_server(outlook->knowledge, batch->servers[i].id, outlook->now);
        link_belief_refresh(&servers[i]->link, &batch->servers[i], outlook->now);
    }
    sum_launches(outlook, servers, forecast);

    struct prospect *local = &forecast->prospects[0];
    local->cost = local->seconds = local->device_seconds;
    for (size_t i = 0; i < batch->server_count; i++)
        price_server(outlook, &batch->servers[i], servers[i],
                     forecast->guessed ? GUESS_DISTRUST : 1, &forecast->prospects[1 + i]);
    price_leaving(outlook, servers, forecast);
}

int forecast_present(const struct scheduler_batch *batch, const struct scheduler_track *track)
{
    uint64_t server = track->placed ? track->placed : track->server;
    for (size_t i = 0; i < batch->server_count; i++) {
        if (batch->servers[i].id == server)
            return (int)i;
    }
    return SCHEDULER_LOCAL;
}

int forecast_best_server(const struct forecast *forecast)
{
    int best = SCHEDULER_LOCAL;
    double least = INFINITY;
    for (int place = 0; place < forecast->server_count; place++) {
        const struct prospect *prospect = forecast_at(forecast, place);
        if (best == SCHEDULER_LOCAL || prospect->cost + prospect->entry_cost < least) {
            best = place;
            least = prospect->cost + prospect->entry_cost;
        }
    }
    return best;
}
