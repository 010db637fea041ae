/* What the hooks see, whatever the display protocol. There is no event for a key. */
#ifndef PRELOAD_BROWSER_EVENT_H
#define PRELOAD_BROWSER_EVENT_H

#include <stdint.h>

/* How far Chromium scrolls for one notch of a wheel. */
#define WHEEL_NOTCH_PX 120.0F

enum event_type {
    EVENT_SCROLL,      /* by x, y */
    EVENT_SCROLL_STOP, /* the fingers have left a touchpad */
    EVENT_TOUCH_DOWN,  /* of finger `id`, at x, y */
    EVENT_TOUCH_MOVE,
    EVENT_TOUCH_UP,
    EVENT_TOUCH_CANCEL, /* of all fingers */
    EVENT_FRAME,        /* presented on surface `id` */
};

struct event {
    uint64_t time_ns;
    uint32_t type;
    uint32_t id;
    float x;
    float y;
};

/* Receives a decoder's events, which have no time yet. */
typedef void event_sink(struct event event);

#endif
