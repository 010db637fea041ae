/* What the hooks see, whatever the display protocol. No event says which key was pressed. */
#ifndef PRELOAD_BROWSER_EVENT_H
#define PRELOAD_BROWSER_EVENT_H

#include <stdint.h>

/* How far a browser scrolls for one notch of a wheel. */
#define WHEEL_NOTCH_PX 120.0F

enum event_type {
    EVENT_SCROLL,      /* by x, y */
    EVENT_SCROLL_STOP, /* the fingers have left a touchpad */
    EVENT_TOUCH_DOWN,  /* of finger `id`, at x, y */
    EVENT_TOUCH_MOVE,
    EVENT_TOUCH_UP,
    EVENT_TOUCH_CANCEL, /* of all fingers */
    EVENT_KEY_DOWN,     /* that scrolls by y; unless x is 0, again x times a second after `id` ms */
    EVENT_KEY_UP,
    EVENT_DRAG,  /* by x, y, with the first button down */
    EVENT_PINCH, /* on a touchpad, by x */
    EVENT_TITLE, /* a window has a new one, which is not read */
    EVENT_FRAME, /* presented on surface `id`; x pixels have changed, or 0 if that is unknown */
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
