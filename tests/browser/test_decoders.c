#include "common/random.h"
#include "preload/browser/arguments.h"
#include "preload/browser/wayland.h"
#include "preload/browser/x11.h"
#include "tests/unit.h"

#include <linux/input-event-codes.h>
#include <xcb/xinput.h>

#define XINPUT 140

static struct event seen[64];
static size_t seen_count;

static void see(struct event event)
{
    seen[seen_count++ % ARRAY_SIZE(seen)] = event;
}

static void expect(size_t index, enum event_type type, uint32_t id, float x, float y)
{
    assert_true(index < seen_count);
    assert_int_equal(seen[index].type, type);
    assert_int_equal(seen[index].id, id);
    assert_float_equal(seen[index].x, x, 0.01);
    assert_float_equal(seen[index].y, y, 0.01);
}

/* Knows XInput, and that valuator 3 of device 9 scrolls down one notch in 15 units. */
static struct x11_decoder make_x11(void)
{
    struct x11_decoder decoder = {.sink = see};
    seen_count = 0;
    const struct {
        xcb_query_extension_request_t request;
        char name[16];
    } query = {{.major_opcode = XCB_QUERY_EXTENSION, .length = 6, .name_len = 15},
               "XInputExtension"};
    x11_decode_request(&decoder, seen, 1, &query, sizeof query);
    x11_decode_reply(&decoder, seen, 1, &(xcb_query_extension_reply_t){.major_opcode = XINPUT});
    const struct {
        xcb_input_xi_query_device_reply_t reply;
        xcb_input_xi_device_info_t device;
        char name[8];
        xcb_input_scroll_class_t scroll;
    } devices = {{.length = 11, .num_infos = 1},
                 {.deviceid = 9, .num_classes = 1, .name_len = 5},
                 "mouse",
                 {XCB_INPUT_DEVICE_CLASS_TYPE_SCROLL, 6, 9, 3, XCB_INPUT_SCROLL_TYPE_VERTICAL,
                  .increment = {15, 0}}};
    x11_decode_request(&decoder, seen, 2, (uint8_t[8]){XINPUT, XCB_INPUT_XI_QUERY_DEVICE, 2}, 8);
    x11_decode_reply(&decoder, seen, 2, &devices);
    return decoder;
}

static void send_xinput(struct x11_decoder *decoder, uint16_t type, uint32_t detail, uint32_t flags,
                        int32_t value)
{
    const struct {
        xcb_input_motion_event_t head;
        uint8_t mask[4];
        xcb_input_fp3232_t values[2];
    } event = {{XCB_GE_GENERIC, XINPUT, .length = 17, .event_type = type, .detail = detail,
                .root_y = value * 65536, .valuators_len = 1, .sourceid = 9, .flags = flags},
               {1 << 0 | 1 << 3},
               {{77, 0}, {value, 0}}};
    x11_decode_event(decoder, &event);
}

TEST(x11_smooth_scroll_counts_once_and_not_across_windows)
{
    struct x11_decoder decoder = make_x11();
    send_xinput(&decoder, XCB_INPUT_MOTION, 0, 0, 1000);
    send_xinput(&decoder, XCB_INPUT_MOTION, 0, 0, 1030);
    send_xinput(&decoder, XCB_INPUT_BUTTON_PRESS, 5, XCB_INPUT_POINTER_EVENT_FLAGS_POINTER_EMULATED,
                0);
    send_xinput(&decoder, XCB_INPUT_ENTER, 0, 0, 0);
    send_xinput(&decoder, XCB_INPUT_MOTION, 0, 0, 5000);
    send_xinput(&decoder, XCB_INPUT_BUTTON_PRESS, 4, 0, 0);
    assert_int_equal(seen_count, 2);
    expect(0, EVENT_SCROLL, 0, 0, 240);
    expect(1, EVENT_SCROLL, 0, 0, -120);
}

TEST(x11_passes_over_keys_clicks_and_the_masters_copy_of_a_touch)
{
    struct x11_decoder decoder = make_x11();
    send_xinput(&decoder, XCB_INPUT_KEY_PRESS, 4, 0, 0);
    x11_decode_event(&decoder, &(xcb_key_press_event_t){XCB_KEY_PRESS, .detail = 4});
    send_xinput(&decoder, XCB_INPUT_BUTTON_PRESS, 1, 0, 0);
    x11_decode_event(
        &decoder, &(xcb_button_press_event_t){XCB_BUTTON_PRESS, 4, .state = XCB_MOD_MASK_CONTROL});
    send_xinput(&decoder, XCB_INPUT_TOUCH_BEGIN, 3, 0, 50);
    send_xinput(&decoder, XCB_INPUT_TOUCH_BEGIN, 3, 0, 50);
    assert_int_equal(seen_count, 1);
    expect(0, EVENT_TOUCH_DOWN, 3, 0, 50);
}

TEST(x11_finds_the_drawable_of_every_kind_of_frame)
{
    struct x11_decoder decoder = make_x11();
    const struct {
        uint8_t major, minor;
        uint16_t length;
        uint32_t words[2];
    } requests[] = {{XCB_PUT_IMAGE, 2, 9, {11, 0}},
                    {XCB_PUT_IMAGE, 2, 0, {70000, 12}},
                    {150, 1, 18, {13, 0}},
                    {150, 2, 18, {14, 0}},
                    {151, 1, 18, {15, 0}}};
    x11_learn_extension(&decoder, "Present", 150);
    for (unsigned i = 0; i < ARRAY_SIZE(requests); i++)
        x11_decode_request(&decoder, seen, 3 + i, &requests[i], sizeof requests[i]);
    assert_int_equal(seen_count, 3);
    for (uint32_t i = 0; i < 3; i++)
        expect(i, EVENT_FRAME, 11 + i, 0, 0);
}

TEST(xlibs_requests_are_followed_across_parts_and_writes)
{
    struct x11_decoder decoder = make_x11();
    xcb_query_extension_request_t query = {XCB_QUERY_EXTENSION, .length = 4, .name_len = 7};
    x11_decode_stream(&decoder, seen, (struct iovec[]){{&query, sizeof query}, {"MIT-SHM", 8}}, 2);
    x11_decode_reply(&decoder, seen, 0, &(xcb_query_extension_reply_t){.major_opcode = 130});
    xcb_put_image_request_t image = {XCB_PUT_IMAGE, .length = 12, 5, .width = 2, .height = 3};
    uint32_t shared[10] = {130 | 3 << 8 | 10 << 16, 6, [5] = 4 | 5 << 16};
    /* The pixels look like a request. */
    x11_decode_stream(&decoder, seen, &(struct iovec){&image, sizeof image}, 1);
    x11_decode_stream(&decoder, seen,
                      (struct iovec[]){{&image, sizeof image}, {shared, sizeof shared}}, 2);
    assert_int_equal(seen_count, 2);
    expect(0, EVENT_FRAME, 5, 6, 0);
    expect(1, EVENT_FRAME, 6, 20, 0);
}

TEST(the_space_bar_scrolls_only_when_nothing_is_being_typed)
{
    struct controls controls = {0};
    seen_count = 0;
    controls_key(&controls, see, KEY_SPACE, true, false);
    controls_key(&controls, see, KEY_PAGEDOWN, true, true);
    for (uint32_t code = KEY_1; code <= KEY_SPACE; code++) {
        controls_key(&controls, see, code, true, false);
        controls_key(&controls, see, code, false, false);
    }
    assert_int_equal(seen_count, 1);
    controls_point(&controls, see, 1, 1, true);
    controls_key(&controls, see, KEY_SPACE, true, false);
    expect(1, EVENT_KEY_DOWN, 0, 0, 600);
}

#define HEAD(object, opcode, words) object, ((words) + 2) * 4 << 16 | (opcode)

static void decode_in_pieces(struct wayland_decoder *decoder, enum wayland_direction direction,
                             const void *bytes, size_t size, uint64_t *seed)
{
    for (size_t at = 0, count; at < size; at += count) {
        count = 1 + (size_t)random_below(seed, size - at < 40 ? size - at : 40);
        wayland_decode(decoder, direction, (const char *)bytes + at, count);
    }
}

/* Objects: 2 registry, 3 seat, 4 compositor, 5 pointer, 6 keyboard, 7 touch, 8 surface. */
static void greet(struct wayland_decoder *decoder, uint64_t *seed)
{
    static const struct {
        uint32_t start[7];
        char seat[8];
        uint32_t middle[6];
        char compositor[16];
        uint32_t end[14];
    } requests = {{HEAD(1, 1, 1), 2, HEAD(2, 0, 6), 1, 8},
                  "wl_seat",
                  {8, 3, HEAD(2, 0, 8), 2, 14},
                  "wl_compositor",
                  {4, 4, HEAD(3, 0, 1), 5, HEAD(3, 1, 1), 6, HEAD(3, 2, 1), 7, HEAD(4, 0, 1), 8}};
    memset(decoder, 0, sizeof *decoder);
    decoder->sink = see;
    seen_count = 0;
    assert_true(wayland_is_greeting(&requests, sizeof requests));
    decode_in_pieces(decoder, WAYLAND_REQUESTS, &requests, sizeof requests, seed);
}

TEST(wayland_reads_the_same_however_the_bytes_are_cut)
{
    /* clang-format off */
    static const uint32_t events[] = {
        HEAD(5, 4, 3), 0, 0, 5 * 256,                       /* a smooth scroll */
        HEAD(5, 8, 2), 0, 1, HEAD(5, 4, 3), 0, 0, 15 * 256, /* a notch of 15 units */
        HEAD(6, 4, 5), 0, 4, 0, 0, 0,                       /* Control goes down */
        HEAD(5, 4, 3), 0, 0, 5 * 256,                       /* so this is a zoom */
        HEAD(7, 0, 6), 0, 0, 8, 2, 10 * 256, 20 * 256,      /* a finger */
        HEAD(1, 1, 1), 7, HEAD(7, 1, 3), 0, 0, 2,           /* 7 is deleted, and is now another */
    };
    static const uint32_t commits[] = {
        HEAD(8, 1, 3), 9, 0, 0, HEAD(8, 6, 0),              /* with a buffer */
        HEAD(8, 6, 0),                                      /* with none */
    };
    /* clang-format on */
    static struct wayland_decoder decoder;
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        greet(&decoder, &seed);
        decode_in_pieces(&decoder, WAYLAND_EVENTS, events, sizeof events, &seed);
        decode_in_pieces(&decoder, WAYLAND_REQUESTS, commits, sizeof commits, &seed);
        assert_int_equal(seen_count, 4);
        expect(0, EVENT_SCROLL, 0, 0, 60);
        expect(1, EVENT_SCROLL, 0, 0, 180);
        expect(2, EVENT_TOUCH_DOWN, 2, 10, 20);
        expect(3, EVENT_FRAME, 8, 0, 0);
    }
}

TEST(wayland_keeps_no_key)
{
    static const uint32_t key[] = {HEAD(6, 3, 4), 0, 0, 0x5ec2e7, 1};
    static struct wayland_decoder decoder;
    greet(&decoder, &(uint64_t){1});
    wayland_decode(&decoder, WAYLAND_EVENTS, key, sizeof key);
    assert_int_equal(seen_count, 0);
    assert_null(memmem(&decoder, sizeof decoder, &key[4], sizeof key[4]));
}

TEST(wayland_survives_any_messages_and_gives_up_on_other_protocols)
{
    static struct wayland_decoder decoder;
    uint64_t seed = 2;
    greet(&decoder, &seed);
    for (int round = 0; round < 20000; round++) {
        uint32_t count = (uint32_t)random_below(&seed, 30);
        uint32_t words[32] = {
            HEAD((uint32_t)random_below(&seed, 10), (uint32_t)random_below(&seed, 10), count)};
        for (uint32_t i = 0; i < count; i++)
            words[2 + i] = (uint32_t)(random_next(&seed) >> (32 + random_below(&seed, 32)));
        decode_in_pieces(&decoder, (enum wayland_direction)(round % 2), words, (count + 2) * 4,
                         &seed);
    }
    assert_false(decoder.lost);
    wayland_decode(&decoder, WAYLAND_EVENTS, (uint32_t[]){16, 3}, 8);
    assert_true(decoder.lost);
}

static void expect_words(char **words, int count, const char *expected)
{
    char line[256] = "";
    for (int i = 0; i < count; i++)
        snprintf(line + strlen(line), sizeof line - strlen(line), "%s ", words[i]);
    assert_null(words[count]);
    assert_string_equal(line, expected);
}

TEST(the_pipe_joins_the_users_flags_and_goes_on_a_restart)
{
    char *given[] = {"c", "-disable-blink-features=A", "--x", "--", "--type=y", NULL};
    assert_null(arguments_find(given, "--type"));
    assert_string_equal(arguments_find(given, "--x"), "");
    int count;
    AUTO_FREE char **added = arguments_with_pipe(given, true, &count);
    expect_words(added, count,
                 "c --remote-debugging-pipe --eoffload-pipe "
                 "--disable-blink-features=A,AutomationControlled --x -- --type=y ");
    assert_false(arguments_have_users_pipe(added));
    AUTO_FREE char **restarted = arguments_with_pipe(added, false, &count);
    expect_words(restarted, count,
                 "c --disable-blink-features=A,AutomationControlled --x -- --type=y ");
    free(added[3]);
    assert_true(arguments_have_users_pipe((char *[]){"c", "--remote-debugging-pipe=cbor", NULL}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x11_smooth_scroll_counts_once_and_not_across_windows),
        cmocka_unit_test(x11_passes_over_keys_clicks_and_the_masters_copy_of_a_touch),
        cmocka_unit_test(x11_finds_the_drawable_of_every_kind_of_frame),
        cmocka_unit_test(xlibs_requests_are_followed_across_parts_and_writes),
        cmocka_unit_test(the_space_bar_scrolls_only_when_nothing_is_being_typed),
        cmocka_unit_test(wayland_reads_the_same_however_the_bytes_are_cut),
        cmocka_unit_test(wayland_keeps_no_key),
        cmocka_unit_test(wayland_survives_any_messages_and_gives_up_on_other_protocols),
        cmocka_unit_test(the_pipe_joins_the_users_flags_and_goes_on_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
