#include "preload/browser/collector/replay.h"

#include "common/clock.h"

#include <errno.h>
#include <math.h>

#define EVENT_NS (NS_PER_S / 120)
#define REST_NS (100 * NS_PER_MS)

/* The first movement clears Chromium's slop at once, so that slow gestures are no shorter. */
#define SLOP_PX 40

static void sleep_until(uint64_t time_ns)
{
    struct timespec time = clock_timespec(time_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

/* Goes out to `stroke`, and then turns short of the start, where a page has no more to give. */
static double fold(double distance, double stroke)
{
    if (distance <= stroke)
        return distance;
    double leg = 0.75 * stroke;
    return stroke - leg + fabs(fmod(distance - stroke, 2 * leg) - leg);
}

static int place(struct touch_screen *screen, const struct replay_area *area,
                 enum fps_gesture gesture, double distance_px)
{
    double offset = fold(distance_px / area->height, 0.6);
    double heights[TOUCH_FINGERS] = {0.8 - offset};
    if (gesture == FPS_PINCH) {
        heights[0] = 0.35 - offset / 2;
        heights[1] = 0.65 + offset / 2;
    }
    struct touch_point points[TOUCH_FINGERS];
    for (size_t i = 0; i < TOUCH_FINGERS; i++)
        points[i] =
            (struct touch_point){(area->left + 0.6 * area->width) / area->screen_width,
                                 (area->top + heights[i] * area->height) / area->screen_height};
    return touch_set(screen, points, gesture == FPS_PINCH ? 2 : 1);
}

int replay_gesture(struct touch_screen *screen, const struct replay_area *area,
                   enum fps_gesture gesture, double rate_px_s, double seconds, uint64_t *moved_ns)
{
    int status = place(screen, area, gesture, 0);
    uint64_t start_ns = clock_now_ns() + EVENT_NS;
    uint64_t elapsed_ns = 0;
    for (; status == 0 && clock_seconds(elapsed_ns) <= seconds; elapsed_ns += EVENT_NS) {
        sleep_until(start_ns + elapsed_ns);
        *moved_ns = clock_now_ns();
        status = place(screen, area, gesture, SLOP_PX + rate_px_s * clock_seconds(elapsed_ns));
    }
    sleep_until(clock_now_ns() + REST_NS);
    return status < 0 ? status : touch_set(screen, NULL, 0);
}
