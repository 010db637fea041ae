/* Hooks on libxcb, through which Chromium's own X11 client and Firefox's Xlib both talk. */
#include "common/macros.h"
#include "preload/browser/feed.h"
#include "preload/browser/hooks/next.h"
#include "preload/browser/x11.h"

#include <pthread.h>
#include <sys/uio.h>
#include <xcb/xcbext.h>

#define LIBXCB "libxcb.so.1"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct x11_decoder decoder = {.sink = feed_write};

static xcb_generic_event_t *see_event(xcb_generic_event_t *event)
{
    if (event && feed_is_open()) {
        feed_note_display();
        pthread_mutex_lock(&mutex);
        x11_decode_event(&decoder, event);
        pthread_mutex_unlock(&mutex);
    }
    return event;
}

static void see_reply(const xcb_connection_t *connection, unsigned sequence, const void *reply)
{
    if (reply && feed_is_open()) {
        pthread_mutex_lock(&mutex);
        x11_decode_reply(&decoder, connection, sequence, reply);
        pthread_mutex_unlock(&mutex);
    }
}

EXPORT xcb_generic_event_t *xcb_poll_for_event(xcb_connection_t *c)
{
    return see_event(NEXT(xcb_poll_for_event, LIBXCB)(c));
}

EXPORT xcb_generic_event_t *xcb_poll_for_queued_event(xcb_connection_t *c)
{
    return see_event(NEXT(xcb_poll_for_queued_event, LIBXCB)(c));
}

EXPORT xcb_generic_event_t *xcb_wait_for_event(xcb_connection_t *c)
{
    return see_event(NEXT(xcb_wait_for_event, LIBXCB)(c));
}

EXPORT int xcb_writev(xcb_connection_t *c, struct iovec *vector, int count, uint64_t requests)
{
    if (feed_is_open()) {
        pthread_mutex_lock(&mutex);
        x11_decode_stream(&decoder, c, vector, (size_t)count);
        pthread_mutex_unlock(&mutex);
    }
    return NEXT(xcb_writev, LIBXCB)(c, vector, count, requests);
}

/* Only Xlib calls this one. */
EXPORT void *xcb_wait_for_reply64(xcb_connection_t *c, uint64_t request, xcb_generic_error_t **e)
{
    void *reply = NEXT(xcb_wait_for_reply64, LIBXCB)(c, request, e);
    see_reply(c, 0, reply);
    return reply;
}

EXPORT void *xcb_wait_for_reply(xcb_connection_t *c, unsigned request, xcb_generic_error_t **e)
{
    void *reply = NEXT(xcb_wait_for_reply, LIBXCB)(c, request, e);
    see_reply(c, request, reply);
    return reply;
}

EXPORT int xcb_poll_for_reply(xcb_connection_t *c, unsigned request, void **reply,
                              xcb_generic_error_t **error)
{
    int finished = NEXT(xcb_poll_for_reply, LIBXCB)(c, request, reply, error);
    if (finished)
        see_reply(c, request, *reply);
    return finished;
}

EXPORT unsigned xcb_send_request(xcb_connection_t *c, int flags, struct iovec *vector,
                                 const xcb_protocol_request_t *request)
{
    /* libxcb fills in the header where it lies, but uses up the vector. */
    const struct iovec first = vector[0];
    bool clips = !request->ext && request->opcode == XCB_SET_CLIP_RECTANGLES && request->count > 2;
    const struct iovec rectangles = clips ? vector[2] : (struct iovec){0};
    unsigned sequence = NEXT(xcb_send_request, LIBXCB)(c, flags, vector, request);
    if (!sequence || !first.iov_base || !feed_is_open())
        return sequence;
    pthread_mutex_lock(&mutex);
    if (rectangles.iov_base)
        x11_note_clip(&decoder, rectangles.iov_base, rectangles.iov_len);
    if (request->ext)
        x11_learn_extension(&decoder, request->ext->name, *(const uint8_t *)first.iov_base);
    x11_decode_request(&decoder, c, sequence, first.iov_base, first.iov_len);
    pthread_mutex_unlock(&mutex);
    return sequence;
}
