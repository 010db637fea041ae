#include "preload/browser/x11.h"

#include "common/macros.h"

#include <string.h>
#include <xcb/xinput.h>

enum {
    SHM_PUT_IMAGE = 3,
    PRESENT_PIXMAP = 1,
    PRESENT_PIXMAP_SYNCED = 5,
    KEYCODE_OFFSET = 8, /* from the kernel's codes */
    HEADER_BYTES = 32,  /* of a reply or an event; its length field counts the words after these */
};

/* An event's length field; libxcb adds a word of its own after the header. */
#define EVENT_WORDS(type) ((sizeof(type) - HEADER_BYTES - 4) / 4)
#define DEVICE_EVENT_WORDS EVENT_WORDS(xcb_input_motion_event_t)

static const char *const extension_names[X11_EXTENSION_COUNT] = {
    [X11_XINPUT] = "XInputExtension", [X11_SHM] = "MIT-SHM", [X11_PRESENT] = "Present"};

static int find_extension(const char *name, size_t length)
{
    for (int i = 0; i < X11_EXTENSION_COUNT; i++) {
        if (strlen(extension_names[i]) == length && memcmp(extension_names[i], name, length) == 0)
            return i;
    }
    return -1;
}

void x11_learn_extension(struct x11_decoder *decoder, const char *name, uint8_t opcode)
{
    int extension = find_extension(name, strlen(name));
    if (extension >= 0)
        decoder->opcodes[extension] = opcode;
}

/* Returns the x11_subject that the request asks about, or -1. */
static int query_subject(const struct x11_decoder *decoder, const uint8_t *bytes, size_t size)
{
    if (bytes[0] == decoder->opcodes[X11_XINPUT] && bytes[1] == XCB_INPUT_XI_QUERY_DEVICE)
        return X11_DEVICES;
    xcb_query_extension_request_t request;
    memcpy(&request, bytes, sizeof request);
    if (request.major_opcode != XCB_QUERY_EXTENSION || request.name_len > size - sizeof request)
        return -1;
    return find_extension((const char *)bytes + sizeof request, request.name_len);
}

/* The start of a request. A big one has a length of zero, and its true length in the first word. */
struct request {
    uint8_t major, minor;
    uint16_t length;
    uint32_t words[6];
};

static struct request read_request(const void *bytes, size_t size)
{
    struct request request = {0};
    memcpy(&request, bytes, MIN(size, sizeof request));
    return request;
}

static float area_of(uint32_t width_and_height)
{
    return (float)(width_and_height >> 16) * (float)(width_and_height & 0xffff);
}

/* Returns how many pixels the request presents, 0 if it does not say, or -1 if it presents none. */
static float presented_area(const struct x11_decoder *decoder, const struct request *request)
{
    const uint32_t *words = &request->words[!request->length];
    if (request->major == XCB_PUT_IMAGE)
        return area_of(words[2]);
    if (request->major == decoder->opcodes[X11_SHM] && request->minor == SHM_PUT_IMAGE)
        return area_of(words[4]);
    bool presents = request->major == decoder->opcodes[X11_PRESENT] &&
                    (request->minor == PRESENT_PIXMAP || request->minor == PRESENT_PIXMAP_SYNCED);
    return presents ? 0 : -1;
}

void x11_decode_request(struct x11_decoder *decoder, const void *connection, unsigned sequence,
                        const void *bytes, size_t size)
{
    struct request request = read_request(bytes, size);
    if (size < sizeof(xcb_query_extension_request_t) || request.major == 0)
        return;
    if (request.major == XCB_COPY_AREA && decoder->clip_area > 0) {
        decoder->sink(
            (struct event){.type = EVENT_FRAME, .id = request.words[1], .x = decoder->clip_area});
        decoder->clip_area = 0;
        return;
    }
    float area = presented_area(decoder, &request);
    if (area >= 0) {
        decoder->sink(
            (struct event){.type = EVENT_FRAME, .id = request.words[!request.length], .x = area});
        return;
    }
    int subject = query_subject(decoder, bytes, size);
    if (subject >= 0)
        decoder->queries[decoder->query_count++ % ARRAY_SIZE(decoder->queries)] =
            (struct x11_query){connection, sequence, (enum x11_subject)subject};
}

void x11_note_clip(struct x11_decoder *decoder, const void *rectangles, size_t size)
{
    const xcb_rectangle_t *list = rectangles;
    decoder->clip_area = 0;
    for (size_t i = 0; i < size / sizeof *list; i++)
        decoder->clip_area += (float)list[i].width * (float)list[i].height;
}

/* Copies what there is of `size` bytes from `at` on, and returns how many that was. */
static size_t gather(const struct iovec *parts, size_t count, size_t at, void *bytes, size_t size)
{
    size_t copied = 0;
    for (size_t i = 0; i < count && copied < size; i++) {
        size_t skipped = MIN(at, parts[i].iov_len);
        size_t taken = MIN(parts[i].iov_len - skipped, size - copied);
        if (taken > 0)
            memcpy((char *)bytes + copied, (const char *)parts[i].iov_base + skipped, taken);
        at -= skipped;
        copied += taken;
    }
    return copied;
}

void x11_decode_stream(struct x11_decoder *decoder, const void *connection,
                       const struct iovec *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    size_t at = connection == decoder->stream ? decoder->stream_rest : 0;
    while (at < size) {
        struct request request = {0};
        size_t copied = gather(parts, count, at, &request, sizeof request);
        size_t length = 4 * (size_t)(request.length ? request.length : request.words[0]);
        x11_decode_request(decoder, connection, 0, &request, MIN(length, copied));
        at = length ? at + length : size;
    }
    decoder->stream = connection;
    decoder->stream_rest = at - size;
}

static double from_fixed(xcb_input_fp3232_t value)
{
    return value.integral + value.frac * 0x1p-32;
}

static void forget_device(struct x11_decoder *decoder, uint16_t device)
{
    for (size_t i = decoder->axis_count; i-- > 0;) {
        if (decoder->axes[i].device == device)
            decoder->axes[i] = decoder->axes[--decoder->axis_count];
    }
}

static void add_axis(struct x11_decoder *decoder, uint16_t device,
                     const xcb_input_scroll_class_t *scroll)
{
    double notch = from_fixed(scroll->increment);
    if (notch == 0 || decoder->axis_count == ARRAY_SIZE(decoder->axes))
        return;
    decoder->axes[decoder->axis_count++] =
        (struct x11_axis){.device = device,
                          .valuator = scroll->number,
                          .vertical = scroll->scroll_type == XCB_INPUT_SCROLL_TYPE_VERTICAL,
                          .notch = notch};
}

static void read_devices(struct x11_decoder *decoder,
                         const xcb_input_xi_query_device_reply_t *reply)
{
    const uint32_t *words = (const void *)(reply + 1);
    size_t at = 0;
    const size_t device_words = sizeof(xcb_input_xi_device_info_t) / 4;
    const size_t scroll_words = sizeof(xcb_input_scroll_class_t) / 4;
    for (int i = 0; i < reply->num_infos && at + device_words <= reply->length; i++) {
        const xcb_input_xi_device_info_t *device = (const void *)&words[at];
        forget_device(decoder, device->deviceid);
        at += device_words + (device->name_len + 3U) / 4;
        for (int j = 0; j < device->num_classes && at < reply->length; j++) {
            const xcb_input_scroll_class_t *class = (const void *)&words[at];
            if (at + scroll_words > reply->length)
                return;
            if (class->type == XCB_INPUT_DEVICE_CLASS_TYPE_SCROLL)
                add_axis(decoder, device->deviceid, class);
            at += class->len;
        }
    }
}

void x11_decode_reply(struct x11_decoder *decoder, const void *connection, unsigned sequence,
                      const void *reply)
{
    for (size_t i = 0; i < ARRAY_SIZE(decoder->queries); i++) {
        struct x11_query *query = &decoder->queries[i];
        if (query->connection != connection || query->sequence != sequence)
            continue;
        query->connection = NULL;
        if (query->subject == X11_DEVICES)
            read_devices(decoder, reply);
        else
            decoder->opcodes[query->subject] =
                ((const xcb_query_extension_reply_t *)reply)->major_opcode;
    }
}

/* With Control held, a wheel changes the page zoom in steps and scrolls nothing. */
static void scroll(const struct x11_decoder *decoder, uint32_t modifiers, float x, float y)
{
    if (!(modifiers & XCB_MOD_MASK_CONTROL) && (x != 0 || y != 0))
        decoder->sink((struct event){.type = EVENT_SCROLL, .x = x, .y = y});
}

static void read_key(struct x11_decoder *decoder, uint32_t keycode, bool down, uint32_t modifiers)
{
    controls_key(&decoder->controls, decoder->sink, keycode - KEYCODE_OFFSET, down,
                 modifiers & (XCB_MOD_MASK_CONTROL | XCB_MOD_MASK_1));
}

static void read_button(struct x11_decoder *decoder, uint32_t button, uint32_t modifiers)
{
    if (button == 1)
        decoder->controls.typing = decoder->controls.dragging = false;
    else if (button == 4 || button == 5)
        scroll(decoder, modifiers, 0, button == 4 ? -WHEEL_NOTCH_PX : WHEEL_NOTCH_PX);
    else if (button == 6 || button == 7)
        scroll(decoder, modifiers, button == 6 ? -WHEEL_NOTCH_PX : WHEEL_NOTCH_PX, 0);
}

/* Values follow the masks, one for each bit that is set. */
static bool read_valuator(const xcb_input_motion_event_t *event, unsigned valuator, double *value)
{
    const uint32_t *words = (const void *)(event + 1);
    size_t word_count = event->length - DEVICE_EVENT_WORDS;
    size_t at = (size_t)event->buttons_len + event->valuators_len;
    if (at > word_count || valuator >= event->valuators_len * 32U)
        return false;
    const uint8_t *mask = (const void *)&words[event->buttons_len];
    for (unsigned bit = 0; bit < valuator; bit++)
        at += mask[bit / 8] >> bit % 8 & 1 ? 2 : 0;
    if (!(mask[valuator / 8] >> valuator % 8 & 1) || at + 2 > word_count)
        return false;
    *value = from_fixed(*(const xcb_input_fp3232_t *)&words[at]);
    return true;
}

static void read_motion(struct x11_decoder *decoder, const xcb_input_motion_event_t *event)
{
    float moved[2] = {0, 0};
    for (size_t i = 0; i < decoder->axis_count; i++) {
        struct x11_axis *axis = &decoder->axes[i];
        double position;
        if (axis->device != event->sourceid || !read_valuator(event, axis->valuator, &position))
            continue;
        if (axis->has_position)
            moved[axis->vertical] += (float)((position - axis->position) / axis->notch);
        axis->position = position;
        axis->has_position = true;
    }
    scroll(decoder, event->mods.effective, moved[0] * WHEEL_NOTCH_PX, moved[1] * WHEEL_NOTCH_PX);
    bool has_buttons = event->buttons_len > 0 && event->length > DEVICE_EVENT_WORDS;
    controls_point(&decoder->controls, decoder->sink, (float)event->root_x * 0x1p-16F,
                   (float)event->root_y * 0x1p-16F,
                   has_buttons && *(const uint8_t *)(event + 1) & 1 << 1);
}

/* An axis goes on counting while the pointer is over other windows. */
static void forget_positions(struct x11_decoder *decoder)
{
    for (size_t i = 0; i < decoder->axis_count; i++)
        decoder->axes[i].has_position = false;
}

static void read_touch(struct x11_decoder *decoder, enum event_type type,
                       const xcb_input_touch_begin_event_t *event)
{
    struct event touch = {.type = type,
                          .id = event->detail,
                          .x = (float)event->root_x * 0x1p-16F,
                          .y = (float)event->root_y * 0x1p-16F};
    /* Each touch comes from the device and again from its master. */
    const struct event *last = &decoder->last_touch;
    if (touch.type == last->type && touch.id == last->id && touch.x == last->x &&
        touch.y == last->y)
        return;
    decoder->last_touch = touch;
    decoder->sink(touch);
}

static void read_pinch(struct x11_decoder *decoder,
                       const xcb_input_gesture_pinch_update_event_t *event)
{
    bool begins = event->event_type == XCB_INPUT_GESTURE_PINCH_BEGIN;
    if (event->length >= EVENT_WORDS(*event))
        controls_pinch(&decoder->controls, decoder->sink,
                       begins ? 0 : (float)event->scale * 0x1p-16F);
}

static void read_xinput(struct x11_decoder *decoder, const xcb_ge_generic_event_t *generic)
{
    if (generic->event_type == XCB_INPUT_ENTER)
        forget_positions(decoder);
    if (generic->length < DEVICE_EVENT_WORDS)
        return;
    /* Device events share one layout. */
    const xcb_input_button_press_event_t *event = (const void *)generic;
    bool emulated = event->flags & XCB_INPUT_POINTER_EVENT_FLAGS_POINTER_EMULATED;
    switch (generic->event_type) {
    case XCB_INPUT_KEY_PRESS:
    case XCB_INPUT_KEY_RELEASE:
        read_key(decoder, event->detail, generic->event_type == XCB_INPUT_KEY_PRESS,
                 event->mods.effective);
        break;
    case XCB_INPUT_BUTTON_PRESS:
        if (!emulated)
            read_button(decoder, event->detail, event->mods.effective);
        break;
    case XCB_INPUT_MOTION:
        if (!emulated)
            read_motion(decoder, event);
        break;
    case XCB_INPUT_TOUCH_BEGIN:
        read_touch(decoder, EVENT_TOUCH_DOWN, (const void *)event);
        break;
    case XCB_INPUT_TOUCH_UPDATE:
        read_touch(decoder, EVENT_TOUCH_MOVE, (const void *)event);
        break;
    case XCB_INPUT_TOUCH_END:
        read_touch(decoder, EVENT_TOUCH_UP, (const void *)event);
        break;
    case XCB_INPUT_GESTURE_PINCH_BEGIN:
    case XCB_INPUT_GESTURE_PINCH_UPDATE:
        read_pinch(decoder, (const void *)event);
        break;
    }
}

/* Every tooltip and menu gets a title as it is made, so a window's first is passed over. */
static void read_property(struct x11_decoder *decoder, const xcb_property_notify_event_t *event)
{
    if (event->atom != XCB_ATOM_WM_NAME)
        return;
    size_t at = 0;
    while (at < ARRAY_SIZE(decoder->titled) - 1 && decoder->titled[at] != event->window)
        at++;
    if (decoder->titled[at] == event->window)
        decoder->sink((struct event){.type = EVENT_TITLE});
    memmove(decoder->titled + 1, decoder->titled, at * sizeof *decoder->titled);
    decoder->titled[0] = event->window;
}

void x11_decode_event(struct x11_decoder *decoder, const void *event)
{
    const xcb_ge_generic_event_t *generic = event;
    /* Core events of keys and the pointer share one layout too. */
    const xcb_button_press_event_t *core = event;
    switch (generic->response_type) {
    case XCB_KEY_PRESS:
    case XCB_KEY_RELEASE:
        read_key(decoder, core->detail, core->response_type == XCB_KEY_PRESS, core->state);
        break;
    case XCB_BUTTON_PRESS:
        read_button(decoder, core->detail, core->state);
        break;
    case XCB_MOTION_NOTIFY:
        controls_point(&decoder->controls, decoder->sink, core->root_x, core->root_y,
                       core->state & XCB_BUTTON_MASK_1);
        break;
    case XCB_ENTER_NOTIFY:
        forget_positions(decoder);
        break;
    case XCB_PROPERTY_NOTIFY:
        read_property(decoder, event);
        break;
    case XCB_GE_GENERIC:
        if (generic->extension == decoder->opcodes[X11_XINPUT])
            read_xinput(decoder, generic);
        break;
    }
}
