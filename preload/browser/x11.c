#include "preload/browser/x11.h"

#include "common/macros.h"

#include <string.h>
#include <xcb/xinput.h>

enum {
    SHM_PUT_IMAGE = 3,
    PRESENT_PIXMAP = 1,
    PRESENT_PIXMAP_SYNCED = 5,
    HEADER_BYTES = 32, /* of a reply or an event; its length field counts the words after these */
};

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

static bool presents_frame(const struct x11_decoder *decoder, uint8_t major, uint8_t minor)
{
    return major == XCB_PUT_IMAGE ||
           (major == decoder->opcodes[X11_SHM] && minor == SHM_PUT_IMAGE) ||
           (major == decoder->opcodes[X11_PRESENT] &&
            (minor == PRESENT_PIXMAP || minor == PRESENT_PIXMAP_SYNCED));
}

void x11_decode_request(struct x11_decoder *decoder, const void *connection, unsigned sequence,
                        const void *bytes, size_t size)
{
    struct {
        uint8_t major, minor;
        uint16_t length;
        uint32_t words[2];
    } request = {0};
    memcpy(&request, bytes, MIN(size, sizeof request));
    if (size < sizeof(xcb_query_extension_request_t) || request.major == 0)
        return;
    if (presents_frame(decoder, request.major, request.minor)) {
        /* A big request has a length of zero, and its true length comes before the drawable. */
        decoder->sink((struct event){.type = EVENT_FRAME, .id = request.words[!request.length]});
        return;
    }
    int subject = query_subject(decoder, bytes, size);
    if (subject >= 0)
        decoder->queries[decoder->query_count++ % ARRAY_SIZE(decoder->queries)] =
            (struct x11_query){connection, sequence, (enum x11_subject)subject};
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

static void read_button(const struct x11_decoder *decoder, uint32_t button, uint32_t modifiers)
{
    if (button == 4 || button == 5)
        scroll(decoder, modifiers, 0, button == 4 ? -WHEEL_NOTCH_PX : WHEEL_NOTCH_PX);
    else if (button == 6 || button == 7)
        scroll(decoder, modifiers, button == 6 ? -WHEEL_NOTCH_PX : WHEEL_NOTCH_PX, 0);
}

/* Values follow the masks, one for each bit that is set. */
static bool read_valuator(const xcb_input_motion_event_t *event, unsigned valuator, double *value)
{
    const uint32_t *words = (const void *)(event + 1);
    size_t word_count = event->length - (sizeof *event - HEADER_BYTES - 4) / 4;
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

static void read_xinput(struct x11_decoder *decoder, const xcb_ge_generic_event_t *generic)
{
    if (generic->event_type == XCB_INPUT_ENTER)
        forget_positions(decoder);
    /* Device events share one layout; libxcb adds a word of its own after the header. */
    const xcb_input_button_press_event_t *event = (const void *)generic;
    if (generic->length < (sizeof *event - HEADER_BYTES - 4) / 4)
        return;
    bool emulated = event->flags & XCB_INPUT_POINTER_EVENT_FLAGS_POINTER_EMULATED;
    if (generic->event_type == XCB_INPUT_BUTTON_PRESS && !emulated)
        read_button(decoder, event->detail, event->mods.effective);
    else if (generic->event_type == XCB_INPUT_MOTION && !emulated)
        read_motion(decoder, event);
    else if (generic->event_type == XCB_INPUT_TOUCH_BEGIN)
        read_touch(decoder, EVENT_TOUCH_DOWN, (const void *)event);
    else if (generic->event_type == XCB_INPUT_TOUCH_UPDATE)
        read_touch(decoder, EVENT_TOUCH_MOVE, (const void *)event);
    else if (generic->event_type == XCB_INPUT_TOUCH_END)
        read_touch(decoder, EVENT_TOUCH_UP, (const void *)event);
}

void x11_decode_event(struct x11_decoder *decoder, const void *event)
{
    const xcb_ge_generic_event_t *generic = event;
    const xcb_button_press_event_t *button = event;
    if (generic->response_type == XCB_BUTTON_PRESS)
        read_button(decoder, button->detail, button->state);
    else if (generic->response_type == XCB_ENTER_NOTIFY)
        forget_positions(decoder);
    else if (generic->response_type == XCB_GE_GENERIC &&
             generic->extension == decoder->opcodes[X11_XINPUT])
        read_xinput(decoder, generic);
}
