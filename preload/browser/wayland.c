#include "preload/browser/wayland.h"

#include "common/macros.h"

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
    SURFACE_ATTACH = MESSAGE(SURFACE, 1),
    SURFACE_COMMIT = MESSAGE(SURFACE_WITH_NEW_BUFFER, 6),
};

enum notice {
    DISPLAY_DELETE_ID = MESSAGE(DISPLAY, 1),
    POINTER_AXIS = MESSAGE(POINTER, 4),
    POINTER_AXIS_STOP = MESSAGE(POINTER, 7),
    KEYBOARD_LEAVE = MESSAGE(KEYBOARD, 2),
    KEYBOARD_MODIFIERS = MESSAGE(KEYBOARD, 4),
    TOUCH_DOWN = MESSAGE(TOUCH, 0),
    TOUCH_UP = MESSAGE(TOUCH, 1),
    TOUCH_MOTION = MESSAGE(TOUCH, 2),
    TOUCH_CANCEL = MESSAGE(TOUCH, 4),
};

enum {
    DISPLAY_OBJECT = 1,
    HEADER_BYTES = 8,
    CONTROL_MODIFIER = 1 << 2,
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
    case SURFACE_COMMIT:
        set_interface(decoder, words[0], SURFACE);
        decoder->sink((struct event){.type = EVENT_FRAME, .id = decoder->surface_base + words[0]});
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
    if (!decoder->control_held && pixels != 0)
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

static void read_notice(struct wayland_decoder *decoder, const uint32_t *words)
{
    const uint32_t *arguments = &words[2];
    switch (identify(decoder, words)) {
    case DISPLAY_DELETE_ID:
        set_interface(decoder, arguments[0], OTHER);
        break;
    case POINTER_AXIS:
        read_axis(decoder, arguments[1], from_fixed(arguments[2]));
        break;
    case POINTER_AXIS_STOP:
        decoder->sink((struct event){.type = EVENT_SCROLL_STOP});
        break;
    case KEYBOARD_LEAVE:
        decoder->control_held = false;
        break;
    case KEYBOARD_MODIFIERS:
        decoder->control_held = arguments[1] & CONTROL_MODIFIER;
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

/* How many of the message's bytes to copy. Whatever could carry keys or text is passed over. */
static size_t bytes_of_interest(const struct wayland_decoder *decoder,
                                const struct wayland_message *message)
{
    if (message->received < HEADER_BYTES)
        return HEADER_BYTES;
    uint32_t kind = identify(decoder, message->words);
    bool private = kind >> 16 == OTHER || (kind >> 16 == KEYBOARD && kind != KEYBOARD_MODIFIERS);
    return private ? HEADER_BYTES : sizeof message->words;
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
