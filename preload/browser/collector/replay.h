/* Plays a gesture of a given rate on a touch screen. */
#ifndef PRELOAD_BROWSER_COLLECTOR_REPLAY_H
#define PRELOAD_BROWSER_COLLECTOR_REPLAY_H

#include "predictor/fps/gesture.h"
#include "preload/browser/collector/touch.h"

#include <stdint.h>

/* Where the page is, in the screen's pixels. */
struct replay_area {
    double left, top, width, height;
    double screen_width, screen_height;
};

/* The fingers go back and forth to stay in the area, and come to rest before they leave, so there
 * is no fling. `*moved_ns` is just before they last moved. Returns 0 or a negative errno. */
int replay_gesture(struct touch_screen *screen, const struct replay_area *area,
                   enum fps_gesture gesture, double rate_px_s, double seconds, uint64_t *moved_ns);

#endif
