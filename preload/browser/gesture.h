/* Turns events into gestures, and measures their rate and their frames. Not thread-safe. */
#ifndef PRELOAD_BROWSER_GESTURE_H
#define PRELOAD_BROWSER_GESTURE_H

#include "predictor/fps/gesture.h"
#include "preload/browser/fingers.h"
#include "preload/browser/frames.h"

#define GESTURE_RATE_BUCKETS 20

struct gesture {
    enum fps_way way;
    uint64_t start_ns;
    uint64_t moved_ns; /* when it last moved */
    bool lifted;       /* no finger is down any more */
    bool flung;        /* and they left in motion */
    double first_px;
    double distance_px; /* after the first event, and over `moving_ns` */
    uint64_t moving_ns;
    float recent_px[GESTURE_RATE_BUCKETS];
};

/* Zeroed, with `on_end` set, it is ready. */
struct gesture_tracker {
    void (*on_end)(void *context, uint64_t end_ns); /* `gesture` and `frames` are still valid */
    void *context;
    bool active;
    struct gesture gesture;
    struct frames frames;
    struct fingers fingers;
    struct held_key {
        uint64_t next_ns; /* when it repeats, or 0 */
        uint64_t period_ns;
        double pixels;
    } key;
};

/* Events come in order of time. */
void gesture_tracker_add(struct gesture_tracker *tracker, const struct event *event);

/* Repeats a held key, and ends the gesture if it and its fling are over. */
void gesture_tracker_advance(struct gesture_tracker *tracker, uint64_t now_ns);

/* Ends it anyway. */
void gesture_tracker_finish(struct gesture_tracker *tracker, uint64_t now_ns);

/* Keys and drags do much besides scrolling, so they are no gesture until the page has moved. */
bool gesture_tracker_is_sure(const struct gesture_tracker *tracker);

/* Pixels a second over the 200 ms before the last movement, and over the whole gesture. For a
 * pinch, the pixels are those between the fingers. */
double gesture_recent_rate(const struct gesture *gesture);
double gesture_mean_rate(const struct gesture *gesture);

#endif
