#include "predictor/offload/scheduler.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"
#include "predictor/offload/config.h"
#include "predictor/offload/digest.h"
#include "predictor/offload/guard.h"
#include "predictor/offload/policy_auto.h"
#include "predictor/offload/policy_paper.h"
#include "predictor/offload/recorder.h"
#include "predictor/offload/state.h"

#include <math.h>
#include <string.h>

#define RECORDING_PATIENCE 5.0

/* Saving waits for the disk, which a program that has done next to no work should not. */
#define LEAST_WORK_TO_SAVE 0.02
#define FIRST_SAVE_SECONDS 5.0
#define LONGEST_SAVE_INTERVAL 60.0
#define LAUNCHES_BETWEEN_TRIMS 256
/* A launch that has run this long, and for some round trips, is worth preparing a server for. */
#define PROMISING_SECONDS 0.04
#define PROMISING_ROUND_TRIPS 2
/* In less, no compiler has run. */
#define LEAST_ASKING_SECONDS 0.1
/* From run to run, since the answers are kept. */
#define ASKING_FADING 0.7
#define ENERGY_THRIFT 10.0

/* A stuck server is left alone for this many times the wait that it wasted, and longer each time.
 */
#define SHUNNING_FACTOR 30.0
#define SHUNNING_GROWTH 4.0

struct scheduler {
    enum scheduler_policy policy;
    uint64_t random;
    struct power_profile profile;
    const struct power_profile *power;
    const double *clock;
    double clock_offset; /* from the monotonic clock to the calendar's */

    struct knowledge knowledge;
    struct guard guard;
    struct digest digest;
    size_t launches_since_trim;
    struct paper *paper; /* under that policy */

    /* The last decision that was made, for the report that usually comes next. */
    const struct scheduler_track *decided_track;
    struct scheduler_decision decision;

    /* Only for the paper's policy and the recorder. */
    const struct scheduler_track *round_track; /* NULL while no round is open */
    struct round round;
    struct recorder *recorder;

    char *state_path; /* NULL once it has failed */
    double unsaved_work;
    double opened;
    double next_save;
};

static double now_of(const struct scheduler *scheduler)
{
    return scheduler->clock ? *scheduler->clock
                            : scheduler->clock_offset + clock_seconds(clock_now_ns());
}

static struct guard *guard_of(struct scheduler *scheduler)
{
    return scheduler->policy == SCHEDULER_POLICY_AUTO && scheduler->power == &power_profile_flat
               ? &scheduler->guard
               : NULL;
}

static void give_up_state(struct scheduler *scheduler, const struct error *error)
{
    log_warn("%s", error->message);
    free(TAKE(scheduler->state_path));
}

struct scheduler *scheduler_create(const struct scheduler_config *config)
{
    struct scheduler *scheduler = malloc(sizeof *scheduler);
    if (!scheduler)
        return NULL;
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    bool paper = config->policy == SCHEDULER_POLICY_PAPER;
    *scheduler = (struct scheduler){
        .policy = config->policy,
        .random = config->seed,
        .profile = config->power ? *config->power : power_profile_flat,
        .power = config->power ? &scheduler->profile : &power_profile_flat,
        .clock = config->clock,
        .clock_offset = clock_seconds(clock_ns(calendar)) - clock_seconds(clock_now_ns()),
        .paper = paper ? calloc(1, sizeof *scheduler->paper) : NULL,
        .recorder =
            config->record_path ? recorder_create(config->record_path, config->program) : NULL,
        .state_path = config->state_path ? strdup(config->state_path) : NULL,
    };
    if ((paper && !scheduler->paper) || (config->record_path && !scheduler->recorder)) {
        scheduler_free(scheduler);
        return NULL;
    }
    scheduler->opened = now_of(scheduler);
    scheduler->next_save = scheduler->opened + FIRST_SAVE_SECONDS;
    struct error error;
    if (scheduler->state_path &&
        state_load(scheduler->state_path, &scheduler->knowledge, scheduler->opened, &error) < 0)
        give_up_state(scheduler, &error);
    scheduler->knowledge.asking *= ASKING_FADING;
    knowledge_review_last_run(&scheduler->knowledge);
    guard_open(&scheduler->guard, scheduler->knowledge.debt, scheduler->opened);
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    knowledge_release(&scheduler->knowledge);
    digest_release(&scheduler->digest);
    recorder_free(scheduler->recorder);
    free(scheduler->paper);
    free(scheduler->state_path);
    free(scheduler);
}

enum scheduler_policy scheduler_policy(const struct scheduler *scheduler)
{
    return scheduler->policy;
}

bool scheduler_wants_reports(const struct scheduler *scheduler)
{
    return scheduler->policy == SCHEDULER_POLICY_AUTO || scheduler->paper || scheduler->recorder;
}

static void close_round(struct scheduler *scheduler)
{
    if (!TAKE(scheduler->round_track))
        return;
    const struct round *round = &scheduler->round;
    const struct known_kernel *kernel =
        knowledge_find_kernel(&scheduler->knowledge, round->first_kernel);
    if (scheduler->paper)
        paper_learn(scheduler->paper, round);
    if (scheduler->recorder)
        recorder_add(scheduler->recorder, round, kernel && kernel->name ? kernel->name : "");
}

/* Saves ever less often, so that a crash loses little of a short run and a long one pays little. */
static void save_progress(struct scheduler *scheduler, double now)
{
    scheduler->next_save = now + MIN(now - scheduler->opened, LONGEST_SAVE_INTERVAL);
    if (scheduler->recorder)
        recorder_flush(scheduler->recorder);
    if (!scheduler->state_path || scheduler->unsaved_work < LEAST_WORK_TO_SAVE)
        return;
    scheduler->unsaved_work = 0;
    scheduler->knowledge.debt = guard_bequest(&scheduler->guard, now);
    struct error error;
    if (state_save(scheduler->state_path, &scheduler->knowledge, now, &error) < 0)
        give_up_state(scheduler, &error);
}

void scheduler_save(struct scheduler *scheduler)
{
    close_round(scheduler);
    save_progress(scheduler, now_of(scheduler));
}

void scheduler_add_kernel(struct scheduler *scheduler, uint64_t kernel, const char *name,
                          const char *source)
{
    struct known_kernel *known = knowledge_kernel(&scheduler->knowledge, kernel);
    if (!known || known->name)
        return;
    known->name = strdup(name);
    if (source && scheduler->policy == SCHEDULER_POLICY_AUTO && known->local.count == 0)
        known->loops = loops_find(source, name);
}

enum scheduler_route scheduler_route(struct scheduler *scheduler,
                                     const struct scheduler_launch *launch,
                                     enum scheduler_reason *reason)
{
    /* A recording needs every batch whole, and timed. */
    if (scheduler->recorder)
        return SCHEDULER_HOLD;
    if (scheduler->policy == SCHEDULER_POLICY_LOCAL) {
        *reason = SCHEDULER_REASON_POLICY;
        return SCHEDULER_DIRECT;
    }
    struct known_kernel *kernel = scheduler->policy == SCHEDULER_POLICY_AUTO
                                      ? knowledge_find_kernel(&scheduler->knowledge, launch->kernel)
                                      : NULL;
    return kernel ? auto_route(kernel, launch, reason) : SCHEDULER_HOLD;
}

/* For the policies that need no forecast. `server` is the one to use, if any is. */
static struct scheduler_decision decide_by_rule(struct scheduler *scheduler,
                                                const struct scheduler_batch *batch, int server)
{
    struct scheduler_decision decision = {.place = server, .reason = SCHEDULER_REASON_POLICY};
    if (scheduler->policy == SCHEDULER_POLICY_LOCAL)
        decision.place = SCHEDULER_LOCAL;
    else if (batch->server_count == 0)
        decision.reason = SCHEDULER_REASON_NO_SERVER;
    else if (scheduler->policy == SCHEDULER_POLICY_RANDOM)
        decision.place = random_below(&scheduler->random, 2)
                             ? (int)random_below(&scheduler->random, batch->server_count)
                             : SCHEDULER_LOCAL;
    return decision;
}

static struct scheduler_decision decide_transfers(struct scheduler *scheduler,
                                                  const struct scheduler_track *track,
                                                  const struct scheduler_batch *batch)
{
    int present = forecast_present(batch, track);
    if (scheduler->policy == SCHEDULER_POLICY_AUTO || scheduler->policy == SCHEDULER_POLICY_PAPER) {
        /* With no work to gain from, only data that is there alone is a reason to go. */
        int place = batch->download_bytes > 0 ? present : SCHEDULER_LOCAL;
        return (struct scheduler_decision){.place = place, .reason = SCHEDULER_REASON_FOLLOWS_DATA};
    }
    return decide_by_rule(scheduler, batch, batch->server_count > 0 ? MAX(present, 0) : present);
}

/* Turns `measure_first` from the digest's into the original's. A last launch needs no split. */
static size_t find_split(const struct digest *digest, const struct scheduler_batch *original,
                         size_t measure_first)
{
    if (measure_first == 0)
        return 0;
    size_t entry = digest_origin(digest, measure_first - 1);
    return entry + 1 < original->launch_count || original->launches[entry].repeats > 0 ? entry + 1
                                                                                       : 0;
}

struct scheduler_decision scheduler_decide(struct scheduler *scheduler,
                                           const struct scheduler_track *track,
                                           const struct scheduler_batch *batch)
{
    if (batch->launch_count == 0)
        return decide_transfers(scheduler, track, batch);

    const struct scheduler_batch *original = batch;
    batch = digest_make(&scheduler->digest, original);
    double now = now_of(scheduler);
    struct outlook outlook = {
        &scheduler->knowledge, scheduler->power, track, batch, track->written_bytes, now, now,
        guard_of(scheduler)};
    struct forecast forecast;
    forecast_make(&outlook, &forecast);
    int present = forecast_present(batch, track), best = forecast_best_server(&forecast);
    int server = present == SCHEDULER_LOCAL ? best : present;

    struct scheduler_decision decision = {0};
    if (scheduler->policy == SCHEDULER_POLICY_AUTO) {
        auto_decide(&outlook, &forecast, &decision);
        decision.measure_first = find_split(&scheduler->digest, original, decision.measure_first);
    } else if (scheduler->paper) {
        close_round(scheduler);
        paper_decide(scheduler->paper, batch, server, &decision);
    } else {
        decision = decide_by_rule(scheduler, batch, server);
    }
    /* A recorded offload makes no case without the link's rate, and a short run could end first. */
    if (scheduler->recorder && decision.place != SCHEDULER_LOCAL && track->server == 0 &&
        batch->servers[decision.place].up_rate == 0)
        decision.patience = RECORDING_PATIENCE;
    if (forecast.first_unknown == batch->launch_count) {
        decision.local_seconds = forecast_at(&forecast, SCHEDULER_LOCAL)->seconds;
        decision.remote_seconds =
            best == SCHEDULER_LOCAL ? 0 : forecast_at(&forecast, best)->seconds;
    }
    scheduler->decided_track = track;
    scheduler->decision = decision;
    return decision;
}

void scheduler_report_placed(struct scheduler *scheduler, struct scheduler_track *track,
                             const struct scheduler_batch *batch, int place)
{
    if (batch->launch_count == 0)
        return;
    track->placed = place == SCHEDULER_LOCAL ? 0 : batch->servers[place].id;
    guard_note_newcomers(track, &scheduler->knowledge, batch);
}

static void open_round(struct scheduler *scheduler, const struct outlook *outlook,
                       const struct scheduler_outcome *outcome, const struct findings *findings,
                       enum scheduler_reason reason)
{
    close_round(scheduler);
    scheduler->round_track = outlook->track;
    scheduler->round = round_begin(outlook, outcome, findings);
    scheduler->round.reason = reason;
    if (scheduler->paper)
        scheduler->paper->offloads += scheduler->round.offloaded;
}

/* Returns why the batch that is being reported ran where it did. */
static enum scheduler_reason take_reason(struct scheduler *scheduler,
                                         const struct scheduler_track *track, int place)
{
    if (TAKE(scheduler->decided_track) == track && scheduler->decision.place == place)
        return scheduler->decision.reason;
    return SCHEDULER_REASON_FOLLOWS_DATA;
}

double scheduler_report(struct scheduler *scheduler, struct scheduler_track *track,
                        const struct scheduler_batch *batch,
                        const struct scheduler_outcome *outcome)
{
    batch = digest_make(&scheduler->digest, batch);
    struct lesson lesson = {batch, outcome, now_of(scheduler), false};
    if (batch->launch_count == 0) {
        learning_absorb(&scheduler->knowledge, track, &lesson);
        if (scheduler->round_track == track)
            round_extend(&scheduler->round, batch, outcome);
        return 0;
    }
    enum scheduler_reason reason = take_reason(scheduler, track, outcome->place);
    lesson.afresh = reason == SCHEDULER_REASON_EXPLORING;
    if (lesson.afresh)
        scheduler->knowledge.credit = 0;
    uint64_t written_before = track->written_bytes;
    struct findings findings = learning_absorb(&scheduler->knowledge, track, &lesson);

    double start = lesson.now - MAX(outcome->seconds, findings.device_seconds);
    struct outlook outlook = {&scheduler->knowledge, scheduler->power, track, batch,
                              written_before,        lesson.now,       start, guard_of(scheduler)};
    if (scheduler->paper || scheduler->recorder)
        open_round(scheduler, &outlook, outcome, &findings, reason);
    double spared = auto_review(&outlook, track, outcome, &findings);

    scheduler->launches_since_trim += batch->launch_count;
    if (scheduler->launches_since_trim >= LAUNCHES_BETWEEN_TRIMS) {
        scheduler->launches_since_trim = 0;
        knowledge_trim(&scheduler->knowledge);
    }
    scheduler->unsaved_work += MAX(findings.device_seconds, track->server ? outcome->seconds : 0);
    if (lesson.now >= scheduler->next_save)
        save_progress(scheduler, lesson.now);
    return scheduler->policy == SCHEDULER_POLICY_AUTO ? spared : 0;
}

void scheduler_report_spent(struct scheduler *scheduler, struct scheduler_track *track,
                            double seconds)
{
    guard_enter(&scheduler->guard, track, seconds);
}

void scheduler_report_waiting(struct scheduler *scheduler, double seconds)
{
    guard_enter_wait(&scheduler->guard, seconds);
}

void scheduler_report_asking(struct scheduler *scheduler, double seconds)
{
    double *known = &scheduler->knowledge.asking;
    if (seconds >= LEAST_ASKING_SECONDS)
        *known = MAX(seconds, (*known + seconds) / 2);
}

void scheduler_report_late(struct scheduler *scheduler, struct scheduler_track *track,
                           uint64_t server, double wasted)
{
    double now = now_of(scheduler);
    track->server = track->placed = 0;
    track->regret = track->profit = 0;
    if (wasted <= 0 || server == 0)
        return;
    struct known_server *known = knowledge_server(&scheduler->knowledge, server, now);
    known->shunned_until =
        now + wasted * SHUNNING_FACTOR * pow(SHUNNING_GROWTH, known->times_late++);
}

static bool is_promising(const struct scheduler_server *server, double running)
{
    return running >= MAX(PROMISING_SECONDS, PROMISING_ROUND_TRIPS * server->round_trip);
}

size_t scheduler_wants_probe(struct scheduler *scheduler, const struct scheduler_server *server,
                             double running)
{
    double now = now_of(scheduler);
    struct link_belief *link = &knowledge_server(&scheduler->knowledge, server->id, now)->link;
    link_belief_refresh(link, server, now);
    bool wanted =
        scheduler->paper || (scheduler->recorder && link_belief_contradicts(link, server));
    if (scheduler->policy == SCHEDULER_POLICY_AUTO)
        wanted |= scheduler->knowledge.link_mattered > link->probed ||
                  (server->up_rate == 0 && is_promising(server, running));
    double thrift = scheduler->power == &power_profile_flat ? 1 : ENERGY_THRIFT;
    return wanted ? link_belief_take_probe(link, server->round_trip, thrift, now) : 0;
}

bool scheduler_wants_build(struct scheduler *scheduler, const struct scheduler_server *server,
                           uint64_t kernel, double running)
{
    if (scheduler->policy != SCHEDULER_POLICY_AUTO)
        return scheduler->policy != SCHEDULER_POLICY_LOCAL;
    const struct known_kernel *known = knowledge_find_kernel(&scheduler->knowledge, kernel);
    return known &&
           ((known->worth_building && !knowledge_is_minor(&scheduler->knowledge, known, 0)) ||
            (known->local.count == 0 && is_promising(server, running)));
}

bool scheduler_expects_offload(const struct scheduler *scheduler, uint64_t kernel)
{
    const struct known_kernel *known = knowledge_find_kernel(&scheduler->knowledge, kernel);
    return known && known->worth_building;
}

static const struct {
    const char *key;
    const char *words;
} reasons[] = {
#define X(name, key, words) {key, words},
    SCHEDULER_REASONS(X)
#undef X
};

const char *scheduler_reason_key(enum scheduler_reason reason)
{
    return reasons[reason].key;
}

const char *scheduler_reason_words(enum scheduler_reason reason)
{
    return reasons[reason].words;
}
