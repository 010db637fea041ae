#include "preload/opencl/engine/measure.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/engine/background.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/placement.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

#define DIRECT_ENTRIES 32

/* Soon enough that a probe or a build overlaps a heavy kernel's first run. */
#define FIRST_LOOK_NS (20 * NS_PER_MS)

#define LONGEST_COMPILE_NS (2 * NS_PER_S)

/* A wait that begins this soon after a batch was sent shows how long the batch took. */
#define PROMPT_WAIT_NS NS_PER_MS

void measures_init(struct measures *measures)
{
    *measures = (struct measures){0};
    list_init(&measures->local);
    list_init(&measures->remote);
}

struct observation *observation_create(size_t capacity)
{
    size_t launches_size = capacity * sizeof(struct scheduler_launch);
    struct observation *observation =
        malloc(sizeof *observation + launches_size + capacity * sizeof(struct timer));
    if (!observation)
        return NULL;
    *observation = (struct observation){.capacity = capacity, .started_ns = clock_now_ns()};
    list_init(&observation->link);
    observation->launches = (struct scheduler_launch *)(observation + 1);
    observation->timers = (struct timer *)(observation->launches + capacity);
    observation->batch.launches = observation->launches;
    observation->batch.servers = observation->servers;
    observation->outcome.place = SCHEDULER_LOCAL;
    return observation;
}

static void observation_free(struct observation *observation)
{
    if (!observation)
        return;
    for (size_t i = 0; i < observation->batch.launch_count; i++) {
        if (observation->timers[i].local)
            local_driver.clReleaseEvent(observation->timers[i].local);
    }
    list_remove(&observation->link);
    free(observation);
}

void measures_free(struct context *context)
{
    struct measures *measures = &context->measures;
    observation_free(measures->direct);
    list_for_each (struct observation, observation, &measures->local, link)
        observation_free(observation);
    measure_drop_remote(context);
    for (size_t i = 0; i < MEASURE_RECENT_KERNELS; i++)
        build_release(measures->recent[i].build);
}

struct scheduler_launch measure_describe(struct scheduler *scheduler, const struct job *job)
{
    struct kernel *kernel = job->kernel;
    if (!kernel->history->introduced) {
        const struct recipe *recipe = kernel->build->recipe;
        scheduler_add_kernel(scheduler, kernel->history->id, kernel->history->name,
                             recipe->is_il ? NULL : recipe->text.bytes);
        kernel->history->introduced = true;
    }
    struct scheduler_launch launch = {.kernel = kernel->history->id, .work_items = 1};
    for (size_t i = 0; i < 3 && job->command.type == CL_COMMAND_NDRANGE_KERNEL; i++)
        launch.work_items *= job->command.launch.global[i];
    for (size_t i = 0; i < job->use_count; i++)
        launch.memory_bytes += range_size(job->uses[i].range);
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const struct argument *argument = &job->arguments[i];
        if (argument->value && !argument->object)
            scheduler_launch_add_scalar(&launch, argument->value, argument->size);
    }
    return launch;
}

static bool is_repeat(const struct scheduler_launch *a, const struct scheduler_launch *b)
{
    bool same = a->kernel == b->kernel && a->work_items == b->work_items &&
                a->memory_bytes == b->memory_bytes && a->scalar_count == b->scalar_count;
    for (size_t i = 0; same && i < SCHEDULER_SCALARS; i++)
        same = a->scalars[i] == b->scalars[i];
    return same;
}

static void remember_kernel(struct measures *measures, const struct kernel *kernel)
{
    for (size_t i = 0; i < MEASURE_RECENT_KERNELS; i++) {
        if (measures->recent[i].id == kernel->history->id &&
            measures->recent[i].build == kernel->build)
            return;
    }
    struct recent_kernel *oldest =
        &measures->recent[measures->recent_count++ % MEASURE_RECENT_KERNELS];
    build_release(oldest->build);
    *oldest = (struct recent_kernel){kernel->history->id, build_retain(kernel->build)};
}

/* What a launch that must stay here shares with the others would have to come home, and go back. */
static void add_forced_transfers(struct scheduler_batch *batch, const struct job *job)
{
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        enum last_launch last = root->last_launch;
        batch->read_bytes += last == LAST_LAUNCH_WROTE ? range_size(use->range) : 0;
        batch->written_bytes += last && use->writes ? range_size(use->range) : 0;
        root->last_launch = last && !use->writes ? LAST_LAUNCH_READ : LAST_LAUNCH_NONE;
    }
}

bool observation_add(struct observation *observation, struct scheduler *scheduler,
                     const struct job *job)
{
    struct scheduler_batch *batch = &observation->batch;
    if (job_moves_host_data(job))
        *(command_is_read(&job->command) ? &batch->read_bytes : &batch->written_bytes) +=
            box_bytes(&job->host);
    if (!job->kernel)
        return false;
    if (job->must_stay ||
        (scheduling_policy() == SCHEDULER_POLICY_AUTO && job->kernel->history->banned)) {
        add_forced_transfers(batch, job);
        return false;
    }
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        root->last_launch =
            MAX(root->last_launch, use->writes ? LAST_LAUNCH_WROTE : LAST_LAUNCH_READ);
    }
    struct scheduler_launch launch = measure_describe(scheduler, job);
    size_t count = batch->launch_count;
    if (count > 0 && is_repeat(&observation->launches[count - 1], &launch)) {
        observation->launches[count - 1].repeats++;
        return false;
    }
    if (scheduling_learns())
        remember_kernel(&job->queue->context->measures, job->kernel);
    observation->launches[count] = launch;
    observation->timers[count] = (struct timer){0};
    batch->launch_count++;
    return true;
}

/* Two of a host's rpcds, or one by two paths, say that they are the same, but differ in load and
 * link. */
static uint64_t distinct_id(const struct link_quality *link, const struct scheduler_server *others,
                            size_t count)
{
    uint64_t id = MAX(link->server_id, 1);
    for (size_t i = 0; i < count; i++) {
        if (others[i].id == id)
            id = XXH3_64bits_withSeed(link->address, strlen(link->address), id) | 1;
    }
    return id;
}

size_t measure_servers(struct scheduler_server *servers, size_t *indexes)
{
    size_t count = 0;
    for (size_t index = 0; index < pool_size(engine.pool); index++) {
        struct session *session = pool_session(engine.pool, index);
        if (session && session->state == SESSION_READY) {
            struct link_quality link = gauge_read(session);
            uint64_t id = distinct_id(&link, servers, count);
            indexes[count] = index;
            servers[count++] = (struct scheduler_server){.id = id,
                                                         .round_trip = link.round_trip_s,
                                                         .up_rate = link.up_bytes_per_s,
                                                         .down_rate = link.down_bytes_per_s,
                                                         .up_serial = link.up_measured_ns,
                                                         .down_serial = link.down_measured_ns};
            history_note_link(link.up_bytes_per_s);
        }
        session_release(session);
    }
    return count;
}

/* Returns false while the launch is still running. */
static bool read_local_timer(struct observation *observation, struct timer *timer)
{
    cl_int status = local_read_timer(timer);
    if (status == CL_RUNNING && !observation->running_ns)
        observation->running_ns = clock_now_ns();
    return status <= CL_COMPLETE;
}

/* Returns false while one of the launches is still running. */
static bool read_timers(struct observation *observation)
{
    for (size_t i = 0; i < observation->batch.launch_count; i++) {
        struct timer *timer = &observation->timers[i];
        if (timer->local && !read_local_timer(observation, timer))
            return false;
        if (!timer->ended_ns)
            continue;
        observation->launches[i].seconds =
            clock_seconds(MAX(timer->ended_ns - timer->started_ns, 1));
        observation->began_ns = observation->began_ns ? observation->began_ns : timer->started_ns;
        observation->ended_ns = TAKE(timer->ended_ns);
    }
    return true;
}

/* Frees the observation. */
static void report(struct context *context, struct scheduler *scheduler,
                   struct observation *observation)
{
    history_spare(scheduler_report(scheduler, &context->measures.track, &observation->batch,
                                   &observation->outcome));
    context->measures.news = true;
    observation_free(observation);
}

/* A driver may compile before it runs a launch, and some never say that one is running. */
static double running_seconds(const struct observation *observation)
{
    uint64_t now = clock_now_ns();
    uint64_t since = observation->running_ns ? observation->running_ns
                                             : observation->started_ns + LONGEST_COMPILE_NS;
    return clock_seconds(now - MIN(since, now));
}

double measure_collect(struct context *context, struct scheduler *scheduler)
{
    struct measures *measures = &context->measures;
    list_for_each (struct observation, observation, &measures->local, link) {
        if (!read_timers(observation))
            return running_seconds(observation);
        if (observation->was_held && observation->outcome.seconds == 0 &&
            observation->ended_ns > observation->began_ns)
            observation->outcome.seconds =
                clock_seconds(observation->ended_ns - observation->began_ns);
        report(context, scheduler, observation);
    }
    struct observation *direct = measures->direct;
    return direct && !read_timers(direct) ? running_seconds(direct) : -1;
}

static void look_soon(struct context *context)
{
    background_call_by(context, clock_now_ns() + FIRST_LOOK_NS);
}

static void close_direct(struct context *context)
{
    struct observation *direct = TAKE(context->measures.direct);
    if (!direct)
        return;
    size_t indexes[MOST_SERVERS];
    direct->batch.argument_sets =
        direct->batch.launch_count ? atomic_exchange(&context->argument_sets, 0) : 0;
    direct->batch.server_count = measure_servers(direct->servers, indexes);
    direct->outcome.was_direct = true;
    list_append(&context->measures.local, &direct->link);
}

/* Returns the open batch, with room for one more entry, or NULL. */
static struct observation *open_direct(struct context *context, struct scheduler *scheduler)
{
    struct measures *measures = &context->measures;
    if (measures->direct && measures->direct->batch.launch_count == DIRECT_ENTRIES) {
        close_direct(context);
        measure_collect(context, scheduler);
    }
    if (!measures->direct)
        measures->direct = observation_create(DIRECT_ENTRIES);
    return measures->direct;
}

static bool is_measured(const struct context *context)
{
    return scheduling_learns() && !engine.stay_local && !context->stay_local;
}

void measure_add_direct(struct context *context, const struct job *job, cl_event timer)
{
    bool timed = timer != NULL;
    if (is_measured(context)) {
        struct scheduler *scheduler = scheduling_lock();
        struct observation *direct = open_direct(context, scheduler);
        if (direct)
            observation_add(direct, scheduler, job);
        if (direct && timer && direct->batch.launch_count &&
            !direct->timers[direct->batch.launch_count - 1].local)
            direct->timers[direct->batch.launch_count - 1].local = TAKE(timer);
        scheduling_unlock();
    }
    if (timer)
        local_driver.clReleaseEvent(timer);
    if (timed)
        look_soon(context);
}

void measure_add_bytes(struct context *context, size_t written, size_t read)
{
    if (!is_measured(context))
        return;
    struct observation *direct = open_direct(context, scheduling_lock());
    if (direct) {
        direct->batch.written_bytes += written;
        direct->batch.read_bytes += read;
    }
    scheduling_unlock();
}

bool measure_end_direct(struct context *context)
{
    stopwatch_collect(context);
    if (!scheduling_learns() || !context->local)
        return false;
    struct scheduler *scheduler = scheduling_lock();
    close_direct(context);
    bool launched = false;
    list_for_each (struct observation, observation, &context->measures.local, link) {
        if ((launched = observation->batch.launch_count > 0))
            break;
    }
    bool is_running = measure_collect(context, scheduler) >= 0;
    scheduling_unlock();
    if (launched)
        look_soon(context);
    return is_running;
}

void measure_add_local(struct context *context, struct observation *observation, bool finished)
{
    if (!observation)
        return;
    observation->was_held = true;
    if (finished && !observation->is_behind)
        observation->outcome.seconds = clock_seconds(clock_now_ns() - observation->started_ns);
    struct scheduler *scheduler = scheduling_lock();
    list_append(&context->measures.local, &observation->link);
    measure_collect(context, scheduler);
    scheduling_unlock();
    look_soon(context);
}

void measure_add_remote(struct context *context, struct observation *observation, bool as_planned)
{
    if (!as_planned) {
        /* It teaches the scheduler nothing, but what it has spared stands against what it has cost.
         */
        struct scheduler *scheduler = scheduling_lock();
        struct scheduler_track *track = &context->measures.track;
        if (context->flight.server && scheduling_policy() == SCHEDULER_POLICY_AUTO) {
            history_spare(observation->spared_seconds);
            scheduler_report_spent(scheduler, track, -observation->spared_seconds);
        }
        scheduler_report_placed(scheduler, track, &observation->batch, SCHEDULER_LOCAL);
        scheduling_unlock();
        placement_untime(&context->journal.in_flight);
        observation_free(observation);
        return;
    }
    observation->is_behind = !list_empty(&context->measures.remote);
    observation->sent_ns = clock_now_ns();
    list_append(&context->measures.remote, &observation->link);
}

double measure_await_remote(struct context *context)
{
    double seconds = 0;
    list_for_each (struct observation, observation, &context->measures.remote, link) {
        observation->awaited_ns = clock_now_ns();
        seconds += observation->remote_seconds;
    }
    return seconds;
}

/* A program that came late to wait has added its own time. */
static void note_wall_time(struct observation *observation)
{
    if (observation->awaited_ns > MAX(observation->sent_ns + PROMPT_WAIT_NS, observation->ended_ns))
        return;
    struct traffic traffic = pool_traffic(engine.pool);
    struct scheduler_outcome *outcome = &observation->outcome;
    outcome->seconds = clock_seconds(clock_now_ns() - observation->started_ns);
    outcome->sent_bytes = traffic.bytes_sent - observation->traffic.bytes_sent;
    outcome->received_bytes = traffic.bytes_received - observation->traffic.bytes_received;
}

void measure_end_remote(struct context *context, uint64_t sequence)
{
    struct list *batches = &context->measures.remote;
    if (list_empty(batches))
        return;
    /* Batches that were in flight together share one wait, which tells the length of none. */
    bool alone = batches->next == batches->previous && sequence == UINT64_MAX &&
                 !CONTAINER_OF(batches->next, struct observation, link)->is_behind;
    struct scheduler *scheduler = scheduling_lock();
    measure_collect(context, scheduler);
    list_for_each (struct observation, observation, batches, link) {
        if (observation->last_job > sequence)
            break;
        read_timers(observation);
        if (alone)
            note_wall_time(observation);
        report(context, scheduler, observation);
    }
    scheduling_unlock();
    if (scheduling_learns())
        look_soon(context);
}

uint64_t measure_begin_spending(struct context *context)
{
    return context->measures.spending++ ? 0 : clock_now_ns();
}

void measure_end_spending(struct context *context, uint64_t began_ns)
{
    if (--context->measures.spending)
        return;
    uint64_t spent_ns = clock_now_ns() - began_ns;
    history_spend(SPENT_IN_ALL, spent_ns);
    if (!context->local || scheduling_policy() != SCHEDULER_POLICY_AUTO)
        return;
    scheduler_report_spent(scheduling_lock(), &context->measures.track, clock_seconds(spent_ns));
    scheduling_unlock();
}

void measure_drop_remote(struct context *context)
{
    placement_untime(&context->journal.in_flight);
    list_for_each (struct observation, observation, &context->measures.remote, link)
        observation_free(observation);
}
