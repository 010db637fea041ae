/*
 * What keys, the pointer and a touchpad's pinch mean, on either display protocol. A key that does
 * not scroll goes no further than this, and none is kept.
 */
#ifndef PRELOAD_BROWSER_CONTROLS_H
#define PRELOAD_BROWSER_CONTROLS_H

#include "preload/browser/event.h"

#include <stdbool.h>

/* Zeroed, it is ready. */
struct controls {
    bool typing; /* so the space bar is text */
    bool dragging;
    float x, y;
    float pinch_scale;
    /* Where it is the client that repeats a held key. */
    uint32_t repeat_delay_ms;
    uint32_t repeats_per_s;
};

/* `code` is the kernel's. `is_shortcut` says that Control or Alt is held. */
void controls_key(struct controls *controls, event_sink *sink, uint32_t code, bool down,
                  bool is_shortcut);

/* The pointer is here, with its first button down or not. */
void controls_point(struct controls *controls, event_sink *sink, float x, float y, bool pressed);

/* `scale` is relative to the pinch's start, for which it is 0. */
void controls_pinch(struct controls *controls, event_sink *sink, float scale);

#endif
