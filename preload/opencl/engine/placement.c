#include "preload/opencl/engine/placement.h"

#include <math.h>
#include <stdatomic.h>
#include <time.h>

#include "common/clock.h"
#include "common/list.h"
#include "common/macros.h"
#include "predictor/offload/scheduler.h"
#include "preload/opencl/engine/background.h"
#include "preload/opencl/engine/building.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/deadline.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/state/job.h"

/* Timing a launch costs an event, so in a long batch only a sample is timed. */
#define ALWAYS_TIMED 32
#define TIMED_ONE_IN 16

#define PATIENCE_STEP_NS NS_PER_MS
/* Hashing what a server has cached is taken to be this much quicker than sending it. */
#define CACHED_SPEED_UP 50

enum reason placement_route(const struct job *job, bool *timed)
{
    enum scheduler_reason reason;
    struct scheduler *scheduler = scheduling_lock();
    struct scheduler_launch launch = measure_describe(scheduler, job);
    enum scheduler_route route = scheduler_route(scheduler, &launch, &reason);
    scheduling_unlock();
    *timed = route == SCHEDULER_DIRECT_TIMED;
    return route == SCHEDULER_HOLD ? REASON_NONE : reason_from_scheduler(reason);
}

/* The resident bytes that the jobs need on `server`, less what they replace first. Each root keeps
 * one range of what is counted, so scattered uses are an estimate. */
static uint64_t upload_size(const struct list *jobs, const struct server *server,
                            const struct session *session)
{
    static atomic_ulong sums;
    uint64_t sum = ++sums, bytes = 0;
    list_for_each (struct job, job, jobs, link) {
        for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
            struct memory *root = use->memory->root;
            struct range *costed = &root->coherence.costed, range = use->range;
            if (root->coherence.costed_for != sum)
                *costed = (struct range){range.start, range.start};
            root->coherence.costed_for = sum;
            struct range before = {range.start, MAX(range.start, MIN(range.end, costed->start))};
            struct range after = {MIN(range.end, MAX(range.start, costed->end)), range.end};
            if (!(use->writes && use->exact))
                bytes += (coherence_upload_size(root, before, server) +
                          coherence_upload_size(root, after, server)) /
                         (session && contents_seem_cached(session, root->coherence.fingerprint)
                              ? CACHED_SPEED_UP
                              : 1);
            *costed = (struct range){MIN(costed->start, range.start), MAX(costed->end, range.end)};
        }
    }
    return bytes;
}

static void list_servers(struct context *context, const struct list *jobs,
                         struct observation *observation, size_t *indexes)
{
    struct scheduler_batch *batch = &observation->batch;
    batch->server_count = measure_servers(observation->servers, indexes);
    for (size_t i = 0; i < batch->server_count && scheduling_learns(); i++) {
        const struct server *server = &context->servers.on[indexes[i]];
        struct session *session = pool_session(engine.pool, indexes[i]);
        observation->servers[i].upload_bytes = upload_size(jobs, server, session);
        session_release(session);
        observation->servers[i].missing_builds = building_count_missing(jobs, server);
    }
}

static void describe_memory(struct context *context, const struct list *jobs,
                            struct scheduler_batch *batch)
{
    bool follows_journal = false, varies = false;
    uint64_t largest_output = 0;
    list_for_each (struct job, job, jobs, link) {
        follows_journal |= journal_names_any(job);
        varies |= job_outcome_varies(job);
        uint64_t lent = 0, output = 0;
        for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
            output += use->writes && job->kernel ? range_size(use->range) : 0;
            lent += use->writes && memory_is_lent(use->memory->root) ? range_size(use->range) : 0;
        }
        largest_output = MAX(largest_output, output);
        batch->checkpoint_bytes = MAX(batch->checkpoint_bytes, lent);
    }
    if (varies)
        batch->checkpoint_bytes =
            MAX(batch->checkpoint_bytes, largest_output - MIN(largest_output, batch->read_bytes));
    if (follows_journal)
        batch->download_bytes = journal_debt(&context->journal).download;
}

/* Fills the observation from the jobs up to and including the first launch of entry `most_entries`.
 * Returns the last of them. */
static struct job *describe_jobs(struct list *jobs, struct observation *observation,
                                 size_t most_entries)
{
    struct scheduler_batch *batch = &observation->batch;
    batch->launch_count = 0;
    batch->read_bytes = batch->written_bytes = 0;
    struct job *last = NULL;
    struct scheduler *scheduler = scheduling_lock();
    list_for_each (struct job, job, jobs, link) {
        size_t entry = batch->launch_count;
        bool sampled = entry < ALWAYS_TIMED || entry % TIMED_ONE_IN == 0;
        bool begins = observation_add(observation, scheduler, job);
        job->timer = begins && sampled && scheduling_learns() ? &observation->timers[entry] : NULL;
        last = job;
        if (batch->launch_count == most_entries)
            break;
    }
    scheduling_unlock();
    return last;
}

static void send_probe(size_t index, size_t bytes)
{
    struct session *session = bytes ? pool_session(engine.pool, index) : NULL;
    if (session)
        gauge_request_probe(session, bytes);
    session_release(session);
}

static void wait_a_step(struct context *context)
{
    uint64_t began_ns = clock_now_ns();
    placement_prepare(context);
    nanosleep(&(struct timespec){.tv_nsec = PATIENCE_STEP_NS}, NULL);
    scheduling_note_wait(clock_now_ns() - began_ns);
}

/* Asks again while the scheduler thinks that a connection or a probe is worth waiting for. */
static struct scheduler_decision ask(struct context *context, const struct list *jobs,
                                     struct observation *observation, size_t *indexes)
{
    uint64_t deadline_ns = 0;
    for (;;) {
        list_servers(context, jobs, observation, indexes);
        struct scheduler *scheduler = scheduling_lock();
        struct scheduler_decision decision =
            scheduler_decide(scheduler, &context->measures.track, &observation->batch);
        scheduling_unlock();
        if (decision.patience <= 0 ||
            (observation->batch.server_count == 0 && !pool_is_connecting(engine.pool)))
            return decision;
        uint64_t now = clock_now_ns();
        deadline_ns =
            deadline_ns ? deadline_ns : now + (uint64_t)(decision.patience * (double)NS_PER_S);
        if (now >= deadline_ns)
            return decision;
        wait_a_step(context);
        observation->started_ns = clock_now_ns();
    }
}

static size_t count_launches(const struct list *jobs)
{
    size_t count = 0;
    list_for_each (struct job, job, jobs, link)
        count += job->kernel != NULL;
    return count;
}

static void give_reason(struct list *jobs, enum reason reason)
{
    list_for_each (struct job, job, jobs, link)
        job->reason = reason;
}

static void give_predictions(struct list *jobs, size_t launches,
                             const struct scheduler_decision *decision)
{
    bool compared = decision->local_seconds > 0 && decision->remote_seconds > 0;
    list_for_each (struct job, job, jobs, link) {
        double share = job->kernel ? 1.0 / (double)launches : 0;
        job->local_seconds = share * decision->local_seconds;
        job->saved_seconds =
            compared ? share * (decision->local_seconds - decision->remote_seconds) : 0;
    }
}

void placement_untime(struct list *jobs)
{
    list_for_each (struct job, job, jobs, link)
        job->timer = NULL;
}

static struct placement all_local(struct list *jobs, enum reason reason)
{
    give_reason(jobs, reason);
    placement_untime(jobs);
    return (struct placement){.last = CONTAINER_OF(jobs->previous, struct job, link)};
}

/* Returns the server that the scheduler chose, or else NULL after giving the jobs the reason. */
static struct server *find_chosen(struct context *context, struct list *jobs, size_t index,
                                  double build_patience)
{
    struct server *server = server_if_ready(&context->servers, index);
    if (server &&
        (scheduling_policy() != SCHEDULER_POLICY_AUTO ||
         building_count_missing(jobs, server) == 0 || building_await(jobs, server, build_patience)))
        return server;
    give_reason(jobs, server ? REASON_BUILDING : reason_from_scheduler(SCHEDULER_REASON_NO_SERVER));
    return NULL;
}

static bool waits_for_servers(void)
{
    return scheduling_policy() == SCHEDULER_POLICY_REMOTE ||
           scheduling_policy() == SCHEDULER_POLICY_RANDOM;
}

struct placement placement_decide(struct context *context, struct list *jobs)
{
    size_t launches = count_launches(jobs), indexes[MOST_SERVERS];
    enum reason obstacle = engine.stay_local ? engine.stay_local : context->stay_local;
    if (obstacle || (launches == 0 && journal_is_empty(&context->journal)))
        return all_local(jobs, obstacle);
    if (launches > 0 && waits_for_servers())
        pool_wait(engine.pool);
    bool is_behind = measure_end_direct(context);
    struct observation *observation = observation_create(launches);
    if (!observation)
        return all_local(jobs, REASON_NO_MEMORY);
    observation->is_behind = is_behind;

    struct placement placement = {.observation = observation,
                                  .last = describe_jobs(jobs, observation, SIZE_MAX)};
    observation->batch.argument_sets = launches ? atomic_exchange(&context->argument_sets, 0) : 0;
    describe_memory(context, jobs, &observation->batch);
    struct scheduler_decision decision = ask(context, jobs, observation, indexes);
    give_reason(jobs, reason_from_scheduler(decision.reason));
    if (decision.measure_first) {
        placement.last = describe_jobs(jobs, observation, decision.measure_first);
    } else if (decision.place != SCHEDULER_LOCAL) {
        placement.server =
            find_chosen(context, jobs, indexes[decision.place], decision.build_patience);
        observation->started_ns = clock_now_ns();
        if (!placement.server && decision.meanwhile > 0)
            placement.last = describe_jobs(
                jobs, observation,
                (size_t)ceil(decision.meanwhile * (double)observation->batch.launch_count));
    }
    if (launches)
        context->is_offloading = placement.server != NULL;
    scheduler_report_placed(scheduling_lock(), &context->measures.track, &observation->batch,
                            placement.server ? decision.place : SCHEDULER_LOCAL);
    scheduling_unlock();
    if (placement.server) {
        context->flight.server_id = observation->servers[decision.place].id;
        placement.patience_seconds =
            deadline_patience(jobs, decision.local_seconds, decision.remote_seconds);
        give_predictions(jobs, launches, &decision);
        observation->outcome.place = decision.place;
        observation->remote_seconds = decision.remote_seconds;
        observation->traffic = pool_traffic(engine.pool);
    }
    return placement;
}

bool placement_prepare(struct context *context)
{
    if (!scheduling_learns())
        return false;
    struct measures *measures = &context->measures;
    struct scheduler_server servers[MOST_SERVERS];
    size_t indexes[MOST_SERVERS], probes[MOST_SERVERS];
    struct build *builds[MOST_SERVERS][MEASURE_RECENT_KERNELS] = {0};
    size_t count = measure_servers(servers, indexes);

    struct scheduler *scheduler = scheduling_lock();
    double running = measure_collect(context, scheduler);
    bool news = measures->news;
    measures->news = false;
    for (size_t i = 0; i < count; i++) {
        probes[i] = scheduler_wants_probe(scheduler, &servers[i], MAX(running, 0));
        for (size_t k = 0; k < MEASURE_RECENT_KERNELS; k++) {
            const struct recent_kernel *recent = &measures->recent[k];
            if (recent->build &&
                scheduler_wants_build(scheduler, &servers[i], recent->id, MAX(running, 0)))
                builds[i][k] = build_retain(recent->build);
        }
    }
    scheduling_unlock();

    for (size_t i = 0; i < count; i++) {
        send_probe(indexes[i], probes[i]);
        for (size_t k = 0; k < MEASURE_RECENT_KERNELS; k++) {
            if (builds[i][k])
                build_want(builds[i][k], indexes[i]);
            build_release(builds[i][k]);
        }
    }
    return news || running >= 0;
}
