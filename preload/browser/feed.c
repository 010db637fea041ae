#include "preload/browser/feed.h"

#include "common/clock.h"
#include "common/macros.h"
#include "preload/browser/ring.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

struct source {
    struct ring *ring;
    uint32_t position;
    bool has_next;
    struct event next;
};

static struct ring input_ring;
static struct source input;
static struct source frames;
static int wake_fd = -1;
static atomic_bool reader_asleep;
static void (*_Atomic display_callback)(void);

int feed_open_browser(void (*on_display)(void))
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    frames.ring = wake_fd < 0 ? NULL : ring_create_shared();
    if (!frames.ring)
        return -errno;
    input.ring = &input_ring;
    display_callback = on_display;
    return 0;
}

void feed_open_presenter(void)
{
    frames.ring = ring_open_shared();
}

bool feed_is_open(void)
{
    return frames.ring;
}

void feed_note_display(void)
{
    void (*callback)(void) = display_callback ? atomic_exchange(&display_callback, NULL) : NULL;
    if (callback)
        callback();
}

void feed_wake(void)
{
    int saved_errno = errno;
    eventfd_write(wake_fd, 1);
    errno = saved_errno;
}

void feed_write(struct event event)
{
    struct ring *ring = event.type == EVENT_FRAME ? frames.ring : input.ring;
    if (!ring)
        return;
    event.time_ns = clock_now_ns();
    ring_write(ring, &event);
    if (ring == input.ring && reader_asleep && atomic_exchange(&reader_asleep, false))
        feed_wake();
}

static bool peek(struct source *source)
{
    if (!source->has_next)
        source->has_next = ring_read(source->ring, &source->position, &source->next);
    return source->has_next;
}

bool feed_read(struct event *event)
{
    bool has_input = peek(&input);
    bool has_frame = peek(&frames);
    if (!has_input && !has_frame)
        return false;
    bool take_frame = has_frame && (!has_input || frames.next.time_ns <= input.next.time_ns);
    struct source *source = take_frame ? &frames : &input;
    source->has_next = false;
    *event = source->next;
    /* The GPU process is trusted with nothing but a frame's size and time, and not a future one. */
    if (take_frame)
        *event = (struct event){.type = EVENT_FRAME,
                                .id = event->id,
                                .x = event->x,
                                .time_ns = MIN(event->time_ns, clock_now_ns())};
    return true;
}

void feed_wait(int timeout_ms, bool until_input)
{
    reader_asleep = until_input;
    if (!until_input || !peek(&input))
        poll(&(struct pollfd){.fd = wake_fd, .events = POLLIN}, 1, timeout_ms);
    reader_asleep = false;
    eventfd_t count;
    eventfd_read(wake_fd, &count);
}

uint32_t feed_frame_count(void)
{
    return frames.ring->written;
}
