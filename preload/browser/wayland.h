/*
 * Finds input and frames in the bytes of one Wayland connection, which may come in any pieces.
 * Zeroed, with `sink` set, it is ready. Not thread-safe.
 */
#ifndef PRELOAD_BROWSER_WAYLAND_H
#define PRELOAD_BROWSER_WAYLAND_H

#include "preload/browser/controls.h"

#include <stdbool.h>
#include <stddef.h>

enum wayland_direction {
    WAYLAND_REQUESTS,
    WAYLAND_EVENTS
};

struct wayland_decoder {
    event_sink *sink;
    uint32_t surface_base; /* added to surface numbers, to tell connections apart */
    bool lost;             /* the bytes were not Wayland's, and no more are read */
    uint32_t modifiers;
    struct controls controls;
    uint32_t devices[3]; /* the pointer, keyboard and touch screen that are listened to, or 0 */
    float damage;        /* pixels, since the last commit */
    struct wayland_message {
        uint32_t words[16]; /* the header, and as many arguments as any of interest has */
        size_t received;
    } messages[2];
    uint8_t interfaces[16384]; /* by object number; clients reuse the lowest */
};

/* Whether a client's first bytes on a socket are these. */
bool wayland_is_greeting(const void *bytes, size_t size);

void wayland_decode(struct wayland_decoder *decoder, enum wayland_direction direction,
                    const void *bytes, size_t size);

#endif
