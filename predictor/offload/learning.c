#include "predictor/offload/learning.h"

#include "predictor/offload/forecast.h"

#include <math.h>

#define HABIT_RATE 0.25
#define SPEED_UP_RATE 0.25
#define MOST_WIRE_SHARE 1.1 /* any more was a probe or a checkpoint */
/* Less than this says more about overheads than about bandwidth or speed. */
#define TELLING_BYTES (16.0 * KIB)
#define TELLING_BYTES_PER_LAUNCH (1.0 * KIB)
#define TELLING_SECONDS 1e-3
#define MOST_LONE_OVERHEAD 0.25

static void blend(double *average, double value, double rate)
{
    *average += rate * (value - *average);
}

static double share_of(uint64_t bytes, uint64_t memory_bytes)
{
    return memory_bytes ? (double)bytes / (double)memory_bytes : 0;
}

/* The first round counts before it is whole, because the second is placed before then. */
static void learn_habit(struct knowledge *knowledge, const struct scheduler_track *track,
                        bool whole)
{
    struct known_kernel *kernel = knowledge_find_kernel(knowledge, track->kernel);
    if (!kernel || (kernel->habit.settled && !whole))
        return;
    struct habit *habit = &kernel->habit;
    double rate = habit->settled ? HABIT_RATE : 1;
    blend(&habit->read, share_of(track->read_bytes, track->memory_bytes), rate);
    blend(&habit->reads, track->reads, rate);
    habit->settled = whole;
}

static struct timings *timings_in(struct known_kernel *kernel, uint64_t server)
{
    if (server == 0)
        return &kernel->local;
    struct kernel_on_server *on = knowledge_kernel_on(kernel, server);
    return on ? &on->timings : NULL;
}

static struct findings survey(struct knowledge *knowledge, const struct scheduler_batch *batch,
                              uint64_t server)
{
    struct findings findings = {0};
    for (size_t i = 0; i < batch->launch_count; i++) {
        const struct scheduler_launch *launch = &batch->launches[i];
        struct known_kernel *kernel = knowledge_kernel(knowledge, launch->kernel);
        struct timings *timings = kernel ? timings_in(kernel, server) : NULL;
        if (!timings)
            continue;
        findings.cold |=
            server ? !knowledge_find_kernel_on(kernel, server)->warm : kernel->local_seconds == 0;
        struct launch_point shape = launch_point_of(launch);
        double seconds =
            launch->seconds > 0 ? launch->seconds : timings_predict(timings, &shape).seconds;
        findings.device_seconds += launch_count(launch) * seconds;
    }
    return findings;
}

static void learn_speed_up(struct known_server *server, struct known_kernel *kernel,
                           struct timings *there, const struct launch_point *shape)
{
    struct timing local = timings_predict(&kernel->local, shape);
    struct timing remote = timings_predict(there, shape);
    if (local.distance > 0 || local.seconds < TELLING_SECONDS || remote.seconds == 0)
        return;
    double speed_up = local.seconds / remote.seconds;
    server->speed_up = server->speed_up == 0
                           ? speed_up
                           : server->speed_up * pow(speed_up / server->speed_up, SPEED_UP_RATE);
}

/* `server` is NULL for here. `overhead` is added to each launch's time. */
static void learn_times(struct knowledge *knowledge, const struct lesson *lesson,
                        struct known_server *server, double overhead)
{
    for (size_t i = 0; i < lesson->batch->launch_count; i++) {
        const struct scheduler_launch *launch = &lesson->batch->launches[i];
        struct known_kernel *kernel = knowledge_find_kernel(knowledge, launch->kernel);
        struct timings *timings = kernel ? timings_in(kernel, server ? server->id : 0) : NULL;
        if (!timings)
            continue;
        kernel->used = lesson->now;
        kernel->so_far.rounds++;
        kernel->so_far.items += launch_count(launch) * (double)launch->work_items;
        if (server)
            knowledge_find_kernel_on(kernel, server->id)->warm = true;
        if (launch->seconds <= 0)
            continue;
        struct launch_point shape = launch_point_of(launch);
        timings_add(timings, &shape, launch->seconds + overhead, lesson->now, lesson->afresh);
        if (server)
            learn_speed_up(server, kernel, timings, &shape);
        else
            kernel->local_seconds += launch_count(launch) * launch->seconds;
    }
}

/* Returns the bytes that did move, of the `due` ones, and learns their share. */
static double learn_wire_share(double *share, double due, uint64_t moved, bool cold)
{
    if (moved == 0)
        return due * *share;
    if (due >= TELLING_BYTES && !cold)
        blend(share, MIN((double)moved / due, MOST_WIRE_SHARE), 0.5);
    return (double)moved;
}

/* The very first includes compiling, which the server's cache spares later ones. */
static void learn_warm_up(struct known_server *server, struct kernel_on_server *on, double seconds)
{
    if (on && on->warm_up < 0) {
        on->warm_up = MIN(seconds, FORECAST_WARM_UP_SECONDS);
        blend(&server->first_launch, seconds, 0.5);
    } else if (on) {
        blend(&on->warm_up, seconds, 0.5);
    }
}

/* What the launches do not explain of a batch's time is due to warming up, else to the link if
 * much data moved, else to overheads and other clients. Returns the last, for each launch. */
static double explain_wall_time(const struct lesson *lesson, const struct findings *findings,
                                struct known_server *known, struct known_kernel *kernel)
{
    const struct scheduler_batch *batch = lesson->batch;
    const struct scheduler_outcome *outcome = lesson->outcome;
    const struct scheduler_server *server = &batch->servers[outcome->place];
    struct habit untracked = {.sent_share = 1, .received_share = 1};
    struct habit *habit = kernel ? &kernel->habit : &untracked;
    double due_up = forecast_own_up_bytes(batch) + (double)server->upload_bytes;
    double due_down = (double)(batch->read_bytes + batch->checkpoint_bytes);
    double up = learn_wire_share(&habit->sent_share, due_up, outcome->sent_bytes, findings->cold);
    double down =
        learn_wire_share(&habit->received_share, due_down, outcome->received_bytes, findings->cold);
    /* A lone write returns before its data has arrived. */
    if (outcome->seconds <= 0 || (!kernel && batch->read_bytes == 0))
        return 0;

    double latency = server->round_trip * (1 + (batch->checkpoint_bytes > 0));
    double moving = outcome->seconds - findings->device_seconds - latency;
    double expected =
        link_belief_up_seconds(&known->link, up) + link_belief_down_seconds(&known->link, down);
    double launches = batch_launch_count(batch);

    if (findings->cold) {
        learn_warm_up(known, kernel ? knowledge_find_kernel_on(kernel, known->id) : NULL,
                      MAX(moving - expected, 0));
    } else if (up + down >= MAX(TELLING_BYTES, launches * TELLING_BYTES_PER_LAUNCH)) {
        /* The batch did not wait for a probe's bytes, so they show no faster link. */
        bool is_own = up + down <= MOST_WIRE_SHARE * (due_up + due_down) + TELLING_BYTES;
        double seconds = MAX(moving, is_own ? expected / 4 : expected);
        /* Transfers overlap with computing, so only a clear remainder counts. */
        if (MAX(moving, expected) > (findings->device_seconds + latency) / 4)
            link_belief_observe(&known->link, up, down, seconds, lesson->now);
    } else if (launches > 0) {
        return MAX(moving - expected, 0) / launches;
    }
    return 0;
}

/* The gaps between launches, and the local driver's copies, for each launch. A lone launch's
 * remainder may be a compilation, so only a little of it counts. */
static double local_overhead(const struct lesson *lesson, const struct findings *findings)
{
    if (findings->cold)
        return 0;
    double launches = batch_launch_count(lesson->batch);
    double remainder = MAX(lesson->outcome->seconds - findings->device_seconds, 0);
    return launches < 2 ? MIN(remainder, MOST_LONE_OVERHEAD * findings->device_seconds)
                        : remainder / launches;
}

/* Direct work shows no habit, as its batches end anywhere. */
static void begin_round(struct scheduler_track *track, const struct lesson *lesson)
{
    const struct scheduler_batch *batch = lesson->batch;
    const struct scheduler_launch *last = &batch->launches[batch->launch_count - 1];
    track->kernel = lesson->outcome->was_direct ? 0 : last->kernel;
    track->memory_bytes = last->memory_bytes;
    track->read_bytes = batch->read_bytes;
    track->written_bytes = track->reads = 0;
}

struct findings learning_absorb(struct knowledge *knowledge, struct scheduler_track *track,
                                const struct lesson *lesson)
{
    const struct scheduler_batch *batch = lesson->batch;
    const struct scheduler_server *server =
        lesson->outcome->place == SCHEDULER_LOCAL ? NULL : &batch->servers[lesson->outcome->place];
    struct known_server *known =
        server ? knowledge_server(knowledge, server->id, lesson->now) : NULL;
    if (server) {
        link_belief_refresh(&known->link, server, lesson->now);
        known->last_ran = lesson->now;
    }
    struct findings findings = survey(knowledge, batch, server ? server->id : 0);

    if (batch->launch_count == 0) {
        track->written_bytes += batch->written_bytes;
        track->read_bytes += batch->read_bytes;
        track->reads += batch->read_bytes > 0;
        learn_habit(knowledge, track, false);
        if (server)
            explain_wall_time(lesson, &findings, known, NULL);
        return findings;
    }

    const struct scheduler_launch *last = &batch->launches[batch->launch_count - 1];
    struct known_kernel *kernel = knowledge_find_kernel(knowledge, last->kernel);
    learn_habit(knowledge, track, true);
    begin_round(track, lesson);
    if (!kernel)
        return findings;
    if (server && track->server == server->id && !findings.cold)
        blend(&kernel->habit.reuploaded, share_of(server->upload_bytes, last->memory_bytes), 0.5);
    learn_times(knowledge, lesson, known,
                server ? explain_wall_time(lesson, &findings, known, kernel)
                       : local_overhead(lesson, &findings));
    return findings;
}
