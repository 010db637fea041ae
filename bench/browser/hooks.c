/* Prints the nanoseconds that a hook spends on an event: its lock, the decoding and the ring. */
#include "common/clock.h"
#include "common/macros.h"
#include "preload/browser/feed.h"
#include "preload/browser/wayland.h"
#include "preload/browser/x11.h"

#include <pthread.h>
#include <xcb/xinput.h>

#define ROUNDS 1000000U

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned decoded;

static void count_and_write(struct event event)
{
    decoded++;
    feed_write(event);
}

static struct x11_decoder x11 = {.sink = count_and_write, .opcodes[X11_XINPUT] = 131};
static struct wayland_decoder wayland = {.sink = count_and_write};

static void x11_touch(unsigned round)
{
    xcb_input_touch_update_event_t event = {.response_type = XCB_GE_GENERIC,
                                            .extension = 131,
                                            .length = 12,
                                            .event_type = XCB_INPUT_TOUCH_UPDATE,
                                            .root_y = (int32_t)(round % 500 + 1) << 16};
    x11_decode_event(&x11, &event);
}

static void x11_frame(unsigned round)
{
    xcb_put_image_request_t request = {.major_opcode = XCB_PUT_IMAGE, .length = 6, .drawable = 7};
    x11_decode_request(&x11, &x11, round, &request, sizeof request);
}

/* wl_touch.motion, then wl_touch.frame. */
static void wayland_touch(unsigned round)
{
    const uint32_t words[] = {4, 24 << 16 | 2, round, 0, 256, round % 500 * 256, 4, 8 << 16 | 3};
    wayland_decode(&wayland, WAYLAND_EVENTS, words, sizeof words);
}

static double time_hook(void (*decode)(unsigned round))
{
    decoded = 0;
    uint64_t start_ns = clock_now_ns();
    for (unsigned round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        decode(round);
        pthread_mutex_unlock(&mutex);
    }
    if (decoded != ROUNDS) {
        fprintf(stderr, "only %u of %u events were decoded\n", decoded, ROUNDS);
        exit(1);
    }
    return (double)(clock_now_ns() - start_ns) / ROUNDS;
}

int main(void)
{
    /* The registry is object 2, its wl_seat 3, and the seat's wl_touch 4. */
    const struct {
        uint32_t before[7];
        char name[8];
        uint32_t after[5];
    } requests = {{1, 12 << 16 | 1, 2, 2, 32 << 16, 1, 8}, "wl_seat", {7, 3, 3, 12 << 16 | 2, 4}};
    wayland_decode(&wayland, WAYLAND_REQUESTS, &requests, sizeof requests);
    if (feed_open_browser(NULL) < 0)
        return 1;
    printf("{\"X11 input\": %.17g, \"X11 frame\": %.17g, \"Wayland input\": %.17g}\n",
           time_hook(x11_touch), time_hook(x11_frame), time_hook(wayland_touch));
    return 0;
}
