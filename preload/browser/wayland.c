#include "preload/browser/wayland.h"

#include "common/macros.h"

#include <linux/input-event-codes.h>
#include <string.h>

enum interface {
    OTHER,
    DISPLAY,
    REGISTRY,
    COMPOSITOR,
    SEAT,
    POINTER,
    KEYBOARD,
    TOUCH,
    GESTURES,
    PINCH,
    SHELL,
    SHELL_SURFACE,
    WINDOW,
    SURFACE,
    SURFACE_WITH_NEW_BUFFER,
};

/* A message's interface and opcode in one number. */
#define MESSAGE(interface, opcode) ((uint32_t)(interface) << 16 | (opcode))

enum request {
    DISPLAY_GET_REGISTRY = MESSAGE(DISPLAY, 1),
    REGISTRY_BIND = MESSAGE(REGISTRY, 0),
    COMPOSITOR_CREATE_SURFACE = MESSAGE(COMPOSITOR, 0),
    SEAT_GET_POINTER = MESSAGE(SEAT, 0),
    SEAT_GET_KEYBOARD = MESSAGE(SEAT, 1),
    SEAT_GET_TOUCH = MESSAGE(SEAT, 2),
    GESTURES_GET_PINCH = MESSAGE(GESTURES, 1),
    SHELL_GET_SURFACE = MESSAGE(SHELL, 2),
    SHELL_SURFACE_GET_WINDOW = MESSAGE(SHELL_SURFACE, 1),
    WINDOW_SET_TITLE = MESSAGE(WINDOW, 2),
    SURFACE_ATTACH = MESSAGE(SURFACE, 1),
    SURFACE_DAMAGE = MESSAGE(SURFACE, 2),
    SURFACE_COMMIT = MESSAGE(SURFACE, 6),
    SURFACE_DAMAGE_BUFFER = MESSAGE(SURFACE, 9),
};

enum notice {
    DISPLAY_DELETE_ID = MESSAGE(DISPLAY, 1),
    POINTER_LEAVE = MESSAGE(POINTER, 1),
    POINTER_MOTION = MESSAGE(POINTER, 2),
    POINTER_BUTTON = MESSAGE(POINTER, 3),
    POINTER_AXIS = MESSAGE(POINTER, 4),
    POINTER_AXIS_STOP = MESSAGE(POINTER, 7),
    KEYBOARD_LEAVE = MESSAGE(KEYBOARD, 2),
    KEYBOARD_KEY = MESSAGE(KEYBOARD, 3),
    KEYBOARD_MODIFIERS = MESSAGE(KEYBOARD, 4),
    KEYBOARD_REPEAT_INFO = MESSAGE(KEYBOARD, 5),
    PINCH_BEGIN = MESSAGE(PINCH, 0),
    PINCH_UPDATE = MESSAGE(PINCH, 1),
    TOUCH_DOWN = MESSAGE(TOUCH, 0),
    TOUCH_UP = MESSAGE(TOUCH, 1),
    TOUCH_MOTION = MESSAGE(TOUCH, 2),
    TOUCH_CANCEL = MESSAGE(TOUCH, 4),
};

enum {
    DISPLAY_OBJECT = 1,
    HEADER_BYTES = 8,
    CONTROL_MODIFIER = 1 << 2,
    ALT_MODIFIER = 1 << 3,
    AXIS_UNITS_PER_NOTCH = 10
};

bool wayland_is_greeting(const void *bytes, size_t size)
{
    static const uint32_t get_registry[] = {DISPLAY_OBJECT, 12 << 16 | 1, 2};
    return size >= sizeof get_registry && memcmp(bytes, get_registry, sizeof get_registry) == 0;
}

static void set_interface(struct wayland_decoder *decoder, uint32_t object,
                          enum interface interface)
{
    if (object < ARRAY_SIZE(decoder->interfaces))
        decoder->interfaces[object] = (uint8_t)interface;
}

static uint32_t identify(const struct wayland_decoder *decoder, const uint32_t *header)
{
    uint32_t object = header[0];
    enum interface interface = object == DISPLAY_OBJECT ? DISPLAY : OTHER;
    if (object > DISPLAY_OBJECT && object < ARRAY_SIZE(decoder->interfaces))
        interface = decoder->interfaces[object];
    if (interface == SURFACE_WITH_NEW_BUFFER)
        interface = SURFACE;
    return MESSAGE(interface, header[1] & 0xffff);
}

/* The arguments are a number, the interface's name, a version and the new object. */
static void bind_if_named(struct wayland_decoder *decoder, const uint32_t *arguments,
                          const char *name, enum interface interface)
{
    size_t size = strlen(name) + 1;
    if (arguments[1] == size && memcmp(&arguments[2], name, size) == 0)
        set_interface(decoder, arguments[2 + (size + 3) / 4 + 1], interface);
}

/* A client that does not know what has changed gives the largest size that there is. */
static void commit(struct wayland_decoder *decoder, uint32_t surface)
{
    if (decoder->interfaces[surface] == SURFACE_WITH_NEW_BUFFER)
        decoder->sink((struct event){.type = EVENT_FRAME,
                                     .id = decoder->surface_base + surface,
                                     .x = decoder->damage < 0x1p30F ? decoder->damage : 0});
    set_interface(decoder, surface, SURFACE);
    decoder->damage = 0;
}

static void read_request(struct wayland_decoder *decoder, const uint32_t *words)
{
    const uint32_t *arguments = &words[2];
    switch (identify(decoder, words)) {
    case DISPLAY_GET_REGISTRY:
        set_interface(decoder, arguments[0], REGISTRY);
        break;
    case REGISTRY_BIND:
        bind_if_named(decoder, arguments, "wl_compositor", COMPOSITOR);
        bind_if_named(decoder, arguments, "wl_seat", SEAT);
        bind_if_named(decoder, arguments, "xdg_wm_base", SHELL);
        bind_if_named(decoder, arguments, "zwp_pointer_gestures_v1", GESTURES);
        break;
    case COMPOSITOR_CREATE_SURFACE:
        set_interface(decoder, arguments[0], SURFACE);
        break;
    case SEAT_GET_POINTER:
        set_interface(decoder, arguments[0], POINTER);
        break;
    case SEAT_GET_KEYBOARD:
        set_interface(decoder, arguments[0], KEYBOARD);
        break;
    case SEAT_GET_TOUCH:
        set_interface(decoder, arguments[0], TOUCH);
        break;
    case SURFACE_ATTACH:
        set_interface(decoder, words[0], arguments[0] ? SURFACE_WITH_NEW_BUFFER : SURFACE);
        break;
    case SURFACE_DAMAGE:
    case SURFACE_DAMAGE_BUFFER:
        decoder->damage += (float)arguments[2] * (float)arguments[3];
        break;
    case SURFACE_COMMIT:
        commit(decoder, words[0]);
        break;
    case GESTURES_GET_PINCH:
        set_interface(decoder, arguments[0], PINCH);
        break;
    case SHELL_GET_SURFACE:
        set_interface(decoder, arguments[0], SHELL_SURFACE);
        break;
    case SHELL_SURFACE_GET_WINDOW:
        set_interface(decoder, arguments[0], WINDOW);
        break;
    case WINDOW_SET_TITLE:
        decoder->sink((struct event){.type = EVENT_TITLE});
        break;
    }
}

static float from_fixed(uint32_t value)
{
    return (float)(int32_t)value / 256;
}

/* Chromium goes by the units alone, however many a compositor sends for a notch. With Control
 * held, a wheel changes the page zoom instead. */
static void read_axis(const struct wayland_decoder *decoder, bool horizontal, float units)
{
    float pixels = units / AXIS_UNITS_PER_NOTCH * WHEEL_NOTCH_PX;
    if (!(decoder->modifiers & CONTROL_MODIFIER) && pixels != 0)
        decoder->sink((struct event){
            .type = EVENT_SCROLL, .x = horizontal ? pixels : 0, .y = horizontal ? 0 : pixels});
}

/* `finger` is its number, followed by x and y. */
static void read_touch(const struct wayland_decoder *decoder, enum event_type type,
                       const uint32_t *finger)
{
    decoder->sink((struct event){
        .type = type, .id = finger[0], .x = from_fixed(finger[1]), .y = from_fixed(finger[2])});
}

/* Firefox and GTK each have an object for a device on one connection, and both get every event. */
static bool is_copy(struct wayland_decoder *decoder, const uint32_t *words)
{
    uint32_t interface = identify(decoder, words) >> 16;
    if (interface < POINTER || interface > TOUCH)
        return false;
    uint32_t *chosen = &decoder->devices[interface - POINTER];
    if (decoder->interfaces[*chosen] != interface)
        *chosen = words[0];
    return *chosen != words[0];
}

static void read_notice(struct wayland_decoder *decoder, const uint32_t *words)
{
    const uint32_t *arguments = &words[2];
    struct controls *controls = &decoder->controls;
    switch (is_copy(decoder, words) ? OTHER : identify(decoder, words)) {
    case DISPLAY_DELETE_ID:
        set_interface(decoder, arguments[0], OTHER);
        break;
    case POINTER_LEAVE:
        controls->dragging = false;
        break;
    case POINTER_MOTION:
        controls_point(controls, decoder->sink, from_fixed(arguments[1]), from_fixed(arguments[2]),
                       controls->dragging);
        break;
    case POINTER_BUTTON:
        if (arguments[2] == BTN_LEFT)
            controls_point(controls, decoder->sink, controls->x, controls->y, arguments[3]);
        break;
    case PINCH_BEGIN:
        controls_pinch(controls, decoder->sink, 0);
        break;
    case PINCH_UPDATE:
        controls_pinch(controls, decoder->sink, from_fixed(arguments[3]));
        break;
    case POINTER_AXIS:
        read_axis(decoder, arguments[1], from_fixed(arguments[2]));
        break;
    case POINTER_AXIS_STOP:
        decoder->sink((struct event){.type = EVENT_SCROLL_STOP});
        break;
    case KEYBOARD_LEAVE:
        decoder->modifiers = 0;
        decoder->sink((struct event){.type = EVENT_KEY_UP});
        break;
    case KEYBOARD_KEY:
        controls_key(controls, decoder->sink, arguments[2], arguments[3],
                     decoder->modifiers & (CONTROL_MODIFIER | ALT_MODIFIER));
        break;
    case KEYBOARD_MODIFIERS:
        decoder->modifiers = arguments[1];
        break;
    case KEYBOARD_REPEAT_INFO:
        controls->repeats_per_s = arguments[0];
        controls->repeat_delay_ms = arguments[1];
        break;
    case TOUCH_DOWN:
        read_touch(decoder, EVENT_TOUCH_DOWN, &arguments[3]);
        break;
    case TOUCH_MOTION:
        read_touch(decoder, EVENT_TOUCH_MOVE, &arguments[1]);
        break;
    case TOUCH_UP:
        decoder->sink((struct event){.type = EVENT_TOUCH_UP, .id = arguments[2]});
        break;
    case TOUCH_CANCEL:
        decoder->sink((struct event){.type = EVENT_TOUCH_CANCEL});
        break;
    }
}

/* How many of the message's bytes to copy. Whatever could carry text is passed over, and
 * the rest is wiped once it has been read. */
static size_t bytes_of_interest(const struct wayland_decoder *decoder,
                                const struct wayland_message *message)
{
    if (message->received < HEADER_BYTES)
        return HEADER_BYTES;
    uint32_t interface = identify(decoder, message->words) >> 16;
    return interface == OTHER || interface == WINDOW ? HEADER_BYTES : sizeof message->words;
}

void wayland_decode(struct wayland_decoder *decoder, enum wayland_direction direction,
                    const void *bytes, size_t size)
{
    struct wayland_message *message = &decoder->messages[direction];
    for (size_t at = 0; at < size && !decoder->lost;) {
        size_t goal = message->received < HEADER_BYTES ? HEADER_BYTES : message->words[1] >> 16;
        size_t count = MIN(goal - message->received, size - at);
        size_t wanted = bytes_of_interest(decoder, message);
        if (message->received < wanted)
            memcpy((char *)message->words + message->received, (const char *)bytes + at,
                   MIN(count, wanted - message->received));
        message->received += count;
        at += count;
        if (message->received < HEADER_BYTES)
            return;
        size_t length = message->words[1] >> 16;
        decoder->lost = length < HEADER_BYTES || length % 4 != 0;
        if (message->received == length) {
            (direction == WAYLAND_REQUESTS ? read_request : read_notice)(decoder, message->words);
            *message = (struct wayland_message){0};
        }
    }
}
