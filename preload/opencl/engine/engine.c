#include "preload/opencl/engine/engine.h"

#include <math.h>

#include "common/error.h"
#include "common/macros.h"
#include "common/settings.h"
#include "predictor/offload/scheduler.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/place/spill.h"
#include "preload/opencl/place/store.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/object.h"

#define DEFAULT_JOURNAL_BYTES (256 * MIB)
#define DEFAULT_JOURNAL_SECONDS 30

#define DEFAULT_OUTAGE_SECONDS 60

/* Small jobs would take long to reach the bound in bytes, and the roots are walked at every wait.
 */
#define MOST_JOBS 20000
#define MOST_ROOTS 1024

/* With server devices, the journal and the store may each keep this many times that bound in files.
 */
#define SPILL_FACTOR 16

struct engine engine;

int engine_configure(const struct settings *settings, const char *program, struct error *error)
{
    uint64_t bytes = DEFAULT_JOURNAL_BYTES;
    engine.journal_seconds = DEFAULT_JOURNAL_SECONDS;
    engine.outage_seconds = DEFAULT_OUTAGE_SECONDS;
    int result = settings_get_bytes(settings, SETTING_JOURNAL_BYTES, &bytes, error);
    engine.journal_bytes = (size_t)MIN(bytes, SIZE_MAX / (2 * SPILL_FACTOR));
    host_store_bound(engine.journal_bytes, SPILL_FACTOR * engine.journal_bytes);
    if (result == 0)
        result =
            settings_get_number(settings, SETTING_OUTAGE, 0, 86400, &engine.outage_seconds, error);
    if (result == 0)
        result = settings_get_number(settings, SETTING_JOURNAL_SECONDS, 0, 86400,
                                     &engine.journal_seconds, error);
    if (result == 0)
        result = settings_get_bool(settings, SETTING_VERIFY, &engine.verifies, error);
    return result < 0 ? result : scheduling_open(settings, program, error);
}

void engine_start(struct pool *pool, enum reason reason)
{
    engine.pool = pool;
    if (!pool)
        engine.stay_local = reason;
    else if (scheduling_policy() == SCHEDULER_POLICY_LOCAL && !scheduling_learns())
        engine.stay_local = reason_from_scheduler(SCHEDULER_REASON_POLICY);
}

bool engine_may_offload(void)
{
    return !engine.stay_local && scheduling_policy() != SCHEDULER_POLICY_LOCAL;
}

struct journal_bounds engine_journal_bounds(bool has_local_driver)
{
    if (has_local_driver)
        return (struct journal_bounds){engine.journal_bytes, MOST_JOBS, MOST_ROOTS,
                                       .replay_seconds = engine.journal_seconds};
    /* A replay is as fast as the work was, so it is only the cost of checkpoints that sets their
     * pace. */
    return (struct journal_bounds){engine.journal_bytes,
                                   SIZE_MAX,
                                   SIZE_MAX,
                                   INFINITY,
                                   spill_create_block,
                                   SPILL_FACTOR * engine.journal_bytes};
}

void engine_before_fork(void)
{
    scheduling_lock();
}

void engine_after_fork_in_parent(void)
{
    scheduling_unlock();
}

void engine_after_fork(struct pool *pool)
{
    engine.forks++;
    engine.pool = pool;
    if (!pool && !engine.stay_local)
        engine.stay_local = REASON_BAD_SETTING;
    object_after_fork();
    callback_after_fork();
    history_after_fork();
    scheduling_after_fork();
}

void engine_at_exit(void)
{
    engine.exiting = true;
}
