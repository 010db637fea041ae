/* Tells a tap, a scroll and a pinch apart on a touch screen. */
#ifndef PRELOAD_BROWSER_FINGERS_H
#define PRELOAD_BROWSER_FINGERS_H

#include "predictor/fps/gesture.h"
#include "preload/browser/event.h"

#include <stdbool.h>
#include <stddef.h>

/* The centre of the fingers, and how far apart they are. */
struct hand_shape {
    double x, y, span;
};

/* Zeroed, no finger is down. */
struct fingers {
    struct event down[10];
    size_t count;
    struct hand_shape start; /* when a finger last came or went */
    bool moving;             /* further than a tap does */
    enum fps_gesture kind;   /* of the movement */
};

/* Takes a touch event, and returns by how many pixels it scrolled or pinched. */
double fingers_update(struct fingers *fingers, const struct event *event);

#endif
