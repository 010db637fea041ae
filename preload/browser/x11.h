/*
 * Finds input and frames in a client's X11 traffic. It sends nothing: extension numbers and scroll
 * axes are learnt from the replies to the client's own queries. Zeroed, with `sink` set, it is
 * ready. Not thread-safe.
 */
#ifndef PRELOAD_BROWSER_X11_H
#define PRELOAD_BROWSER_X11_H

#include "preload/browser/controls.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

enum x11_subject {
    X11_XINPUT,
    X11_SHM,
    X11_PRESENT,
    X11_EXTENSION_COUNT,
    X11_DEVICES = X11_EXTENSION_COUNT
};

struct x11_decoder {
    event_sink *sink;
    uint8_t opcodes[X11_EXTENSION_COUNT];
    struct x11_query {
        const void *connection; /* NULL once answered */
        unsigned sequence;      /* 0 for the next reply */
        enum x11_subject subject;
    } queries[16];
    size_t query_count;
    struct x11_axis {
        uint16_t device;
        uint16_t valuator;
        bool vertical;
        bool has_position;
        double position;
        double notch;
    } axes[64];
    size_t axis_count;
    struct event last_touch;
    struct controls controls;
    uint32_t titled[16]; /* the windows that were last given a title, newest first */
    float clip_area;     /* of the next copy */
    const void *stream;  /* the connection that last wrote a stream of requests */
    size_t stream_rest;  /* bytes that are yet to come of its last one */
};

/* `bytes` is the start of a request, as sent. */
void x11_decode_request(struct x11_decoder *decoder, const void *connection, unsigned sequence,
                        const void *bytes, size_t size);

/* Firefox presents by copying its whole window through a clip of what has changed. */
void x11_note_clip(struct x11_decoder *decoder, const void *rectangles, size_t size);

/* For Xlib, which writes many requests at once, and numbers them itself. One that has a reply is
 * the last before the wait for it; pass that reply with a `sequence` of 0. */
void x11_decode_stream(struct x11_decoder *decoder, const void *connection,
                       const struct iovec *parts, size_t count);

/* For requests made through libxcb's extension libraries, which name the extension themselves. */
void x11_learn_extension(struct x11_decoder *decoder, const char *name, uint8_t opcode);

/* These take a whole reply or event as libxcb returns it. */
void x11_decode_reply(struct x11_decoder *decoder, const void *connection, unsigned sequence,
                      const void *reply);
void x11_decode_event(struct x11_decoder *decoder, const void *event);

#endif
