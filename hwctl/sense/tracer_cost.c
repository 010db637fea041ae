#include "hwctl/sense/tracer_cost.h"

#include <math.h>

void tracer_timeline_add_gap(struct tracer_timeline *timeline, double seconds, unsigned computing,
                             double asleep)
{
    if (seconds < TRACER_LONG_S)
        return;
    timeline->long_gaps += seconds;
    timeline->computing += computing > 0 ? seconds : 0;
    timeline->computing_cpu += seconds * MIN(computing, timeline->cpus);
    timeline->asleep += asleep;
}

void tracer_timeline_add_leg(struct tracer_timeline *timeline, double seconds, bool in_call)
{
    if (seconds < TRACER_LONG_S) {
        timeline->short_legs[in_call] += seconds;
        timeline->short_leg_count[in_call]++;
    } else {
        timeline->long_legs[in_call] += seconds;
    }
}

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

/* Both kinds of leg hold one stop, so their difference is the kernel's work less the program's. */
static double work_in_quick_calls(const struct tracer_timeline *timeline, double user_seconds)
{
    if (timeline->short_leg_count[0] == 0)
        return 0;
    double user_work = fmax(0, user_seconds - timeline->long_legs[0]);
    double pairing = (double)timeline->short_leg_count[1] / (double)timeline->short_leg_count[0];
    return fmax(0, timeline->short_legs[1] - (timeline->short_legs[0] - user_work) * pairing);
}

static double free_system_seconds(const struct tracer_timeline *timeline,
                                  const struct tracer_probe *probe,
                                  const struct counter_usage *usage)
{
    double remainder = usage->system_seconds - timeline->tracer_cpu * probe->stop_ratio;

    double entries = probe->call * (double)timeline->stops / 2;
    double least = entries + work_in_quick_calls(timeline, usage->user_seconds);
    double most =
        least + entries + fmax(0, timeline->long_gaps - timeline->longest_sleep) * timeline->cpus;
    return fmin(clamp(remainder, least, most), usage->system_seconds);
}

void tracer_cost_remove(const struct tracer_timeline *timeline, const struct tracer_probe *probe,
                        struct counter_usage *usage)
{
    /* Each stop is a voluntary switch, and a chance to be preempted that a free run lacks. */
    usage->voluntary_switches -= MIN(usage->voluntary_switches, timeline->stops);
    double traced_seconds = usage->seconds;
    usage->system_seconds = free_system_seconds(timeline, probe, usage);
    const struct counter_pace pace = {
        .asleep_seconds = timeline->asleep,
        .longest_sleep = timeline->longest_sleep,
        .width = timeline->computing > 0 ? timeline->computing_cpu / timeline->computing : 1,
    };
    usage->seconds = counter_free_seconds(usage, &pace);
    usage->forced_switches =
        (uint64_t)((double)usage->forced_switches * usage->seconds / traced_seconds);
}
