#include "preload/browser/courtesy.h"

#include "common/clock.h"

/* A load's first work is done by then; whatever long work follows shows as a busy renderer. */
#define LOAD_NS NS_PER_S

/* A page scrolls on while its main thread is busy, so frames say nothing of that. */
#define LONG_TASK_NS (600 * NS_PER_MS)

/* One long task, such as a large page's first layout, is over when it is over. After a second
 * within this time, more are likely. */
#define SERIES_NS (3 * NS_PER_S)
#define AFTER_LONE_TASK_NS (50 * NS_PER_MS)
#define AFTER_SERIES_NS (300 * NS_PER_MS)

const char *const yield_names[YIELD_COUNT] = {
    [YIELD_STILL] = "still",   [YIELD_LOAD] = "load",       [YIELD_BUSY] = "busy",
    [YIELD_OTHERS] = "others", [YIELD_NO_GAIN] = "no-gain", [YIELD_REFUSED] = "refused"};

void courtesy_note_navigation(struct courtesy *courtesy, uint64_t time_ns)
{
    courtesy->loading_until_ns = time_ns + LOAD_NS;
}

static void note_long_task(struct courtesy *courtesy, uint64_t now_ns)
{
    if (now_ns >= courtesy->busy_until_ns)
        courtesy->is_series =
            courtesy->busy_until_ns && now_ns < courtesy->busy_until_ns + SERIES_NS;
    courtesy->busy_until_ns = now_ns + (courtesy->is_series ? AFTER_SERIES_NS : AFTER_LONE_TASK_NS);
}

enum yield courtesy_check(struct courtesy *courtesy, const struct gesture_tracker *tracker,
                          const struct crew *crew, size_t cluster, uint64_t now_ns)
{
    const struct frames *frames = &tracker->frames;
    if (crew->busy_ns >= LONG_TASK_NS || frames->stall_ns)
        note_long_task(courtesy, now_ns);
    if (now_ns < courtesy->loading_until_ns)
        return YIELD_LOAD;
    if (now_ns < courtesy->busy_until_ns)
        return YIELD_BUSY;
    if (frames_waited_ns(frames) > FRAMES_PATIENCE_NS || frames_are_masked(frames))
        return YIELD_STILL;
    if (!gesture_tracker_is_sure(tracker) ||
        (frames_are_animated(frames) && frames_count(frames) < 2))
        return YIELD_UNSURE;
    return neighbours_need(&courtesy->neighbours, cluster, now_ns) ? YIELD_OTHERS : YIELD_NONE;
}
