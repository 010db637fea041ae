#include "common/clock.h"
#include "preload/browser/gesture.h"
#include "tests/unit.h"

static struct gesture_tracker tracker;
static uint64_t now_ms;
static struct ending {
    struct gesture gesture;
    double fps;
    uint64_t ms;
} endings[4];
static size_t ending_count;

static void note_end(UNUSED void *context, uint64_t end_ns)
{
    assert_true(ending_count < ARRAY_SIZE(endings));
    endings[ending_count++] =
        (struct ending){tracker.gesture, frames_per_second(&tracker.frames), end_ns / NS_PER_MS};
}

static int reset(UNUSED void **state)
{
    tracker = (struct gesture_tracker){.on_end = note_end};
    now_ms = 10000;
    ending_count = 0;
    return 0;
}

static void add(enum event_type type, uint32_t id, double x, double y)
{
    gesture_tracker_add(&tracker,
                        &(struct event){now_ms * NS_PER_MS, type, id, (float)x, (float)y});
}

/* Lets time pass with a 12-pixel scroll and a frame at these intervals, where they are not 0. */
static void pass(uint64_t ms, uint64_t input_ms, uint64_t frame_ms)
{
    for (uint64_t end = now_ms + ms; now_ms < end; now_ms++) {
        if (frame_ms && now_ms % frame_ms == 1)
            add(EVENT_FRAME, 1, 0, 0);
        if (input_ms && now_ms % input_ms == 0)
            add(EVENT_SCROLL, 0, 0, 12);
        gesture_tracker_advance(&tracker, now_ms * NS_PER_MS);
    }
}

static enum frames_verdict judge(double *fps)
{
    double seconds;
    return frames_judge(&tracker.frames, now_ms * NS_PER_MS, 30, fps, &seconds);
}

static void swipe(uint64_t rest_ms)
{
    add(EVENT_TOUCH_DOWN, 1, 0, 0);
    for (int i = 1; i <= 20; i++) {
        pass(10, 0, 20);
        add(EVENT_TOUCH_MOVE, 1, 0, 10 * i);
    }
    pass(rest_ms, 0, 20);
    add(EVENT_TOUCH_UP, 1, 0, 0);
}

TEST(the_rate_follows_the_last_200_ms)
{
    pass(1000, 10, 20);
    assert_float_equal(gesture_recent_rate(&tracker.gesture), 1200, 1);
    pass(200, 40, 20);
    pass(1, 40, 20);
    assert_float_equal(gesture_recent_rate(&tracker.gesture), 300, 1);
    pass(400, 0, 0);
    assert_int_equal(ending_count, 1);
    assert_float_equal(gesture_mean_rate(&endings[0].gesture), 1050, 1);
    assert_float_equal(endings[0].fps, 50, 0.1);
}

TEST(a_gesture_lasts_as_long_as_its_fling)
{
    swipe(10);
    pass(900, 0, 20);
    assert_true(tracker.active);
    pass(120, 0, 0);
    assert_false(tracker.active);
    assert_float_equal(gesture_mean_rate(&endings[0].gesture), 1000, 1);
}

TEST(an_animated_page_keeps_no_gesture_alive)
{
    swipe(100);
    pass(210, 0, 20);
    assert_false(tracker.active);
    swipe(10);
    pass(2510, 0, 20);
    assert_int_equal(ending_count, 2);
}

TEST(two_fingers_scroll_together_and_pinch_apart)
{
    add(EVENT_TOUCH_DOWN, 1, 0, 0);
    add(EVENT_TOUCH_DOWN, 2, 0, 200);
    for (int i = 1; i <= 40; i++) {
        pass(10, 0, 20);
        add(EVENT_TOUCH_MOVE, 1, 0, i <= 20 ? 10 * i : 200 - 4 * (i - 20));
        add(EVENT_TOUCH_MOVE, 2, 0, i <= 20 ? 200 + 10 * i : 400 + 4 * (i - 20));
    }
    add(EVENT_TOUCH_CANCEL, 0, 0, 0);
    pass(400, 0, 0);
    assert_int_equal(ending_count, 2);
    assert_int_equal(endings[0].gesture.kind, FPS_SCROLL);
    assert_int_equal(endings[1].gesture.kind, FPS_PINCH);
    assert_float_equal(gesture_mean_rate(&endings[1].gesture), 800, 30);
}

TEST(strips_and_other_surfaces_add_no_frames)
{
    for (int i = 0; i < 20; i++) {
        pass(49, 10, 0);
        add(EVENT_FRAME, 1, 0, 0);
        if (i % 2)
            add(EVENT_FRAME, 2, 0, 0);
        pass(1, 10, 0);
        add(EVENT_FRAME, 1, 0, 0);
    }
    assert_int_equal(frames_count(&tracker.frames), 20);
    assert_float_equal(frames_per_second(&tracker.frames), 20, 0.1);
}

TEST(a_slow_page_is_measured)
{
    double fps;
    pass(150, 10, 50);
    assert_int_equal(judge(&fps), FRAMES_NO_NEWS);
    pass(150, 10, 50);
    assert_int_equal(judge(&fps), FRAMES_MEASURED);
    assert_float_equal(fps, 20, 0.1);
}

TEST(a_wheel_at_the_end_of_the_page_is_no_slow_page)
{
    double fps;
    pass(300, 10, 20);
    assert_int_equal(judge(&fps), FRAMES_MEASURED);
    pass(300, 10, 0);
    assert_int_equal(judge(&fps), FRAMES_NO_NEWS);
    pass(300, 10, 0);
    assert_int_equal(judge(&fps), FRAMES_UNMOVED);
    pass(260, 10, 20);
    assert_int_equal(judge(&fps), FRAMES_MEASURED);
    assert_float_equal(fps, 50, 0.1);
}

TEST(nor_is_one_beside_a_spinner)
{
    double fps;
    pass(1000, 0, 100);
    pass(500, 10, 100);
    assert_int_equal(judge(&fps), FRAMES_UNMOVED);
}

TEST(nor_one_that_turns_slowly_without_smooth_scrolling)
{
    double fps;
    for (uint64_t interval_ms = 40; interval_ms <= 200; interval_ms += 40) {
        pass(1000, interval_ms, interval_ms);
        assert_int_equal(judge(&fps), FRAMES_NO_NEWS);
        pass(1000, 0, 0);
        ending_count = 0;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_rate_follows_the_last_200_ms, reset),
        cmocka_unit_test_setup(a_gesture_lasts_as_long_as_its_fling, reset),
        cmocka_unit_test_setup(an_animated_page_keeps_no_gesture_alive, reset),
        cmocka_unit_test_setup(two_fingers_scroll_together_and_pinch_apart, reset),
        cmocka_unit_test_setup(strips_and_other_surfaces_add_no_frames, reset),
        cmocka_unit_test_setup(a_slow_page_is_measured, reset),
        cmocka_unit_test_setup(a_wheel_at_the_end_of_the_page_is_no_slow_page, reset),
        cmocka_unit_test_setup(nor_is_one_beside_a_spinner, reset),
        cmocka_unit_test_setup(nor_one_that_turns_slowly_without_smooth_scrolling, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
