#include "preload/opencl/engine/building.h"

#include "common/clock.h"
#include "preload/opencl/engine/background.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/remote_kernel.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

#define STEP_NS NS_PER_MS
#define MOST_COUNTED 8

static bool is_building(size_t index)
{
    struct session *session = pool_session(engine.pool, index);
    if (!session)
        return false;
    SESSION_GUARD(session);
    session_release(session);
    return !list_empty(&session->asking) || session->unwanted_answers > 0;
}

/* Returns the seconds since then. */
static double spend_since(uint64_t began_ns)
{
    uint64_t spent_ns = clock_now_ns() - began_ns;
    history_spend(SPENT_ON_BUILDS, spent_ns);
    scheduling_note_wait(spent_ns);
    return clock_seconds(spent_ns);
}

static void note_asking(uint64_t began_ns)
{
    double seconds = spend_since(began_ns);
    scheduler_report_asking(scheduling_lock(), seconds);
    scheduling_unlock();
}

static bool start(struct build *build, size_t index)
{
    uint64_t began_ns = clock_now_ns();
    bool is_started = build_start(build, index);
    note_asking(began_ns);
    return is_started;
}

/* One at a time: the program may never launch these, and those that it does would queue behind
 * them. */
void building_start_early(struct context *context, struct build *build)
{
    if (scheduling_policy() != SCHEDULER_POLICY_REMOTE || engine.stay_local || context->stay_local)
        return;
    for (size_t index = 0; index < pool_size(engine.pool) && !is_building(index); index++) {
        if (build_start(build, index)) {
            background_call_by(context, clock_now_ns() + NS_PER_S);
            break;
        }
    }
}

static bool is_expected(const struct kernel *kernel)
{
    bool is_so = scheduler_expects_offload(scheduling_lock(), kernel->history->id);
    scheduling_unlock();
    return is_so;
}

void building_expect_kernel(struct kernel *kernel)
{
    if (scheduling_policy() != SCHEDULER_POLICY_AUTO || engine.stay_local ||
        kernel->context->stay_local || !kernel->build || !is_expected(kernel))
        return;
    for (size_t index = 0; index < pool_size(engine.pool); index++)
        start(kernel->build, index);
}

void building_resume(struct kernel *kernel)
{
    if (!kernel->build || !kernel->build->wanted_on ||
        (scheduling_policy() == SCHEDULER_POLICY_AUTO && !is_expected(kernel)))
        return;
    uint64_t began_ns = clock_now_ns();
    build_resume(kernel->build);
    note_asking(began_ns);
}

static bool would_queue_behind_build(const struct list *jobs, const struct server *server)
{
    if (!server->traits.launches_queue_behind_builds || !is_building(server->index))
        return false;
    list_for_each (struct job, job, jobs, link) {
        if (job->kernel && remote_kernel_may_compile(server, job))
            return true;
    }
    return false;
}

unsigned building_count_missing(const struct list *jobs, const struct server *server)
{
    const struct build *checked = NULL, *missing[MOST_COUNTED];
    unsigned count = 0;
    list_for_each (struct job, job, jobs, link) {
        struct kernel *kernel = job->kernel;
        if (!kernel || kernel->remote.server == server || kernel->build == checked)
            continue;
        checked = kernel->build;
        bool is_counted = count == MOST_COUNTED;
        for (unsigned i = 0; i < count; i++)
            is_counted |= missing[i] == checked;
        if (!is_counted && !build_is_done(kernel->build, server->index))
            missing[count++] = checked;
    }
    return count ? count : would_queue_behind_build(jobs, server);
}

bool building_await(const struct list *jobs, const struct server *server, double seconds)
{
    bool is_started = true;
    list_for_each (struct job, job, jobs, link) {
        if (job->kernel && job->kernel->remote.server != server)
            is_started &= start(job->kernel->build, server->index);
    }
    uint64_t began_ns = clock_now_ns();
    bool is_done;
    while (!(is_done = building_count_missing(jobs, server) == 0) && is_started &&
           server_works(server) && clock_seconds(clock_now_ns() - began_ns) < seconds)
        nanosleep(&(struct timespec){.tv_nsec = STEP_NS}, NULL);
    spend_since(began_ns);
    return is_done;
}
