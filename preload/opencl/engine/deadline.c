#include "preload/opencl/engine/deadline.h"

#include <math.h>

#include "common/clock.h"
#include "common/list.h"
#include "common/macros.h"
#include "predictor/offload/scheduler.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/scheduling.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

/* For a launch that nothing is known of. */
#define BLIND_PATIENCE_S 60.0

/* A server may be this much slower than its forecast, beyond the time that working here would take.
 */
#define FORECAST_MARGIN 2
#define OVERRUN_FACTOR 4.0

bool deadline_applies(const struct context *context)
{
    return context->local && scheduling_policy() == SCHEDULER_POLICY_AUTO;
}

double deadline_patience(const struct list *jobs, double local_seconds, double remote_seconds)
{
    unsigned overruns = 0;
    bool launches = false;
    list_for_each (struct job, job, jobs, link) {
        launches |= job->kernel != NULL;
        if (job->kernel)
            overruns = MAX(overruns, job->kernel->history->overruns);
    }
    if (!launches)
        return 0;
    double seconds =
        local_seconds > 0 ? local_seconds + FORECAST_MARGIN * remote_seconds : BLIND_PATIENCE_S;
    return overruns ? MAX(seconds, 1) * pow(OVERRUN_FACTOR, overruns) : seconds;
}

void deadline_extend(struct context *context, double seconds)
{
    if (!deadline_applies(context) || !context->flight.server)
        return;
    struct lane *lane = &context->flight.server->lane;
    uint64_t now_ns = clock_now_ns();
    /* Giving up means redoing the finished jobs too. */
    bool begins = list_empty(&context->journal.in_flight) || lane->deadline_ns == UINT64_MAX;
    seconds += begins ? context->journal.replay_seconds : 0;
    lane->deadline_ns = (begins ? now_ns : MAX(lane->deadline_ns, now_ns)) +
                        (uint64_t)(MIN(seconds, 1e6) * (double)NS_PER_S);
}

void deadline_review(struct context *context, double waited_seconds, double seconds)
{
    /* Work that takes longer here than the server was given may only have been longer than
     * forecast. */
    if (seconds > waited_seconds) {
        list_for_each (struct job, job, &context->journal.in_flight, link) {
            if (job->kernel && job->kernel->history->overran_with != context->flight.server->id) {
                job->kernel->history->overran_with = context->flight.server->id;
                job->kernel->history->overruns++;
            }
        }
    }
    bool is_stuck = seconds <= waited_seconds && context->flight.server->lane.session->was_wedged;
    scheduler_report_late(scheduling_lock(), &context->measures.track, context->flight.server_id,
                          is_stuck ? waited_seconds : 0);
    scheduling_unlock();
}
