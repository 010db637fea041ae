#include "preload/opencl/router/router.h"

#include "preload/opencl/api/callback.h"
#include "preload/opencl/router/enqueue.h"
#include "preload/opencl/router/event.h"
#include "preload/opencl/router/kernel.h"
#include "preload/opencl/router/learner.h"
#include "preload/opencl/router/memory.h"
#include "preload/opencl/router/passage.h"
#include "preload/opencl/router/platform.h"
#include "preload/opencl/router/queue.h"
#include "preload/opencl/router/sampler.h"
#include "preload/opencl/router/tally.h"

#define DEFAULT_JOURNAL_BYTES (256 * MIB)
#define DEFAULT_JOURNAL_SECONDS 30

struct router router;

int router_configure(const struct settings *settings, const char *program, struct error *error)
{
    uint64_t bytes = DEFAULT_JOURNAL_BYTES;
    router.journal_seconds = DEFAULT_JOURNAL_SECONDS;
    int result = settings_get_bytes(settings, SETTING_JOURNAL_BYTES, &bytes, error);
    router.journal_bytes = (size_t)MIN(bytes, SIZE_MAX / 4);
    if (result == 0)
        result = settings_get_number(settings, SETTING_JOURNAL_SECONDS, 0, 86400,
                                     &router.journal_seconds, error);
    return result < 0 ? result : learner_open(settings, program, error);
}

void router_install(const cl_icd_dispatch *local, struct remote_pool *pool, enum reason reason,
                    cl_icd_dispatch *table)
{
    router.local = *local;
    router.pool = pool;
    if (!pool)
        router.stay_local = reason;
    else if (learner_policy() == SCHEDULER_POLICY_LOCAL && !learner_learns())
        router.stay_local = reason_from_scheduler(SCHEDULER_REASON_POLICY);

    platform_intercept(table);
    context_intercept(table);
    queue_intercept(table);
    memory_intercept(table);
    sampler_intercept(table);
    program_intercept(table);
    kernel_intercept(table);
    event_intercept(table);
    enqueue_intercept(table);
    passage_intercept(table);
}

void router_before_fork(void)
{
    learner_lock();
}

void router_after_fork_in_parent(void)
{
    learner_unlock();
}

void router_after_fork(struct remote_pool *pool)
{
    router.forks++;
    router.pool = pool;
    if (!pool && !router.stay_local)
        router.stay_local = REASON_BAD_SETTING;
    record_after_fork();
    callback_after_fork();
    tally_after_fork();
    learner_after_fork();
}

void router_at_exit(void)
{
    router.exiting = true;
}

void router_save(void)
{
    learner_save();
}
