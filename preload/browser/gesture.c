#include "preload/browser/gesture.h"

#include "common/clock.h"
#include "common/macros.h"

#include <math.h>

#define RATE_WINDOW_NS (200 * NS_PER_MS)
#define BUCKET_NS (RATE_WINDOW_NS / GESTURE_RATE_BUCKETS)

/* Input that rests for this long is over, unless it started a fling. */
#define REST_NS (300 * NS_PER_MS)

/* A browser flings if the fingers leave this soon after moving. The fling is over when frames stop,
 * or, since an animated page never stops, after the longest that one lasts. */
#define FLING_RELEASE_NS (100 * NS_PER_MS)
#define LONGEST_FLING_NS (2500 * NS_PER_MS)
#define STILL_NS (100 * NS_PER_MS)

/* A wheel's notch is animated for about this long. */
#define GLIDE_NS (150 * NS_PER_MS)

/* A key that edits text brings one frame. */
#define SURE_FRAMES 3

double gesture_recent_rate(const struct gesture *gesture)
{
    if (gesture->moved_ns - gesture->start_ns < RATE_WINDOW_NS)
        return gesture_mean_rate(gesture);
    double pixels = 0;
    for (size_t i = 0; i < GESTURE_RATE_BUCKETS; i++)
        pixels += gesture->recent_px[i];
    return pixels / clock_seconds(RATE_WINDOW_NS);
}

double gesture_mean_rate(const struct gesture *gesture)
{
    /* Events that come in one burst say nothing about the time that they took. */
    if (gesture->moving_ns < 2 * BUCKET_NS)
        return (gesture->first_px + gesture->distance_px) / clock_seconds(RATE_WINDOW_NS);
    return gesture->distance_px / clock_seconds(gesture->moving_ns);
}

static void travel(struct gesture *gesture, double pixels, uint64_t time_ns)
{
    uint64_t rested_ns = time_ns - gesture->moved_ns;
    uint64_t bucket = time_ns / BUCKET_NS;
    uint64_t passed = MIN(bucket - gesture->moved_ns / BUCKET_NS, GESTURE_RATE_BUCKETS);
    for (uint64_t i = 0; i < passed; i++)
        gesture->recent_px[(bucket - i) % GESTURE_RATE_BUCKETS] = 0;
    gesture->recent_px[bucket % GESTURE_RATE_BUCKETS] += (float)pixels;
    if (rested_ns <= REST_NS) {
        gesture->distance_px += pixels;
        gesture->moving_ns += rested_ns;
    }
    gesture->moved_ns = time_ns;
    gesture->lifted = gesture->flung = false;
}

static void move(struct gesture_tracker *tracker, enum fps_way way, double pixels, uint64_t time_ns)
{
    if (!(pixels > 0) || isinf(pixels))
        return;
    if (tracker->gesture.way != way)
        gesture_tracker_finish(tracker, time_ns);
    if (tracker->active) {
        travel(&tracker->gesture, pixels, MAX(time_ns, tracker->gesture.moved_ns));
    } else {
        tracker->active = true;
        tracker->gesture = (struct gesture){
            .way = way, .start_ns = time_ns, .moved_ns = time_ns, .first_px = pixels};
        frames_begin(&tracker->frames, time_ns);
    }
    frames_note_input(&tracker->frames, time_ns);
}

static void lift(struct gesture *gesture, uint64_t time_ns)
{
    gesture->lifted = true;
    gesture->flung = fps_way_gesture(gesture->way) == FPS_SCROLL &&
                     time_ns < gesture->moved_ns + FLING_RELEASE_NS;
}

static void touch(struct gesture_tracker *tracker, const struct event *event)
{
    bool was_moving = tracker->fingers.moving;
    double pixels = fingers_update(&tracker->fingers, event);
    move(tracker, tracker->fingers.kind == FPS_PINCH ? FPS_WAY_PINCH : FPS_WAY_SWIPE, pixels,
         event->time_ns);
    if (tracker->fingers.count == 0 && (was_moving || !tracker->gesture.lifted))
        lift(&tracker->gesture, event->time_ns);
}

static void press(struct gesture_tracker *tracker, const struct event *event)
{
    move(tracker, FPS_WAY_KEYS, event->y, event->time_ns);
    tracker->key = (struct held_key){0};
    if (event->x >= 1)
        tracker->key = (struct held_key){event->time_ns + event->id * NS_PER_MS,
                                         NS_PER_S / (uint64_t)MIN(event->x, 1000), event->y};
}

void gesture_tracker_add(struct gesture_tracker *tracker, const struct event *event)
{
    struct gesture *gesture = &tracker->gesture;
    gesture_tracker_advance(tracker, event->time_ns);
    switch (event->type) {
    case EVENT_FRAME:
        frames_add(&tracker->frames, event->id, event->x, event->time_ns,
                   gesture->flung || event->time_ns < gesture->moved_ns + GLIDE_NS);
        break;
    case EVENT_SCROLL:
        move(tracker, FPS_WAY_WHEEL, hypotf(event->x, event->y), event->time_ns);
        break;
    case EVENT_SCROLL_STOP:
        lift(gesture, event->time_ns);
        break;
    case EVENT_KEY_DOWN:
        press(tracker, event);
        break;
    case EVENT_KEY_UP:
        tracker->key.next_ns = 0;
        break;
    case EVENT_DRAG:
        move(tracker, FPS_WAY_DRAG, hypotf(event->x, event->y), event->time_ns);
        break;
    case EVENT_PINCH:
        move(tracker, FPS_WAY_TOUCHPAD_PINCH, fabsf(event->x), event->time_ns);
        break;
    case EVENT_TOUCH_DOWN:
    case EVENT_TOUCH_MOVE:
    case EVENT_TOUCH_UP:
    case EVENT_TOUCH_CANCEL:
        touch(tracker, event);
        break;
    }
}

bool gesture_tracker_is_sure(const struct gesture_tracker *tracker)
{
    enum fps_way way = tracker->gesture.way;
    return (way != FPS_WAY_KEYS && way != FPS_WAY_DRAG) ||
           frames_count(&tracker->frames) >= SURE_FRAMES;
}

static bool is_over(const struct gesture_tracker *tracker, uint64_t now_ns)
{
    const struct gesture *gesture = &tracker->gesture;
    uint64_t frame_ns = frames_last_ns(&tracker->frames);
    bool still = now_ns > MAX(frame_ns, gesture->moved_ns) + STILL_NS;
    if (gesture->lifted && still && frame_ns > gesture->moved_ns)
        return true;
    return now_ns > gesture->moved_ns + (gesture->flung && !still ? LONGEST_FLING_NS : REST_NS);
}

void gesture_tracker_advance(struct gesture_tracker *tracker, uint64_t now_ns)
{
    if (tracker->active && is_over(tracker, now_ns))
        gesture_tracker_finish(tracker, now_ns);
    struct held_key *key = &tracker->key;
    if (key->next_ns && key->next_ns + REST_NS < now_ns)
        key->next_ns = now_ns;
    for (; key->next_ns && key->next_ns <= now_ns; key->next_ns += key->period_ns)
        move(tracker, FPS_WAY_KEYS, key->pixels, key->next_ns);
}

void gesture_tracker_finish(struct gesture_tracker *tracker, uint64_t now_ns)
{
    if (!tracker->active)
        return;
    tracker->active = false;
    tracker->on_end(tracker->context, now_ns);
    frames_end(&tracker->frames);
}
