#include "common/clock.h"
#include "preload/browser/courtesy.h"
#include "preload/browser/gesture.h"
#include "tests/unit.h"

static struct gesture_tracker tracker;
static uint64_t now_ms;
static double frame_area;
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
    frame_area = 0;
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
            add(EVENT_FRAME, 1, frame_area, 0);
        if (input_ms && now_ms % input_ms == 0)
            add(EVENT_SCROLL, 0, 0, 12);
        gesture_tracker_advance(&tracker, now_ms * NS_PER_MS);
    }
}

/* Returns 0 if there is no measurement. */
static double measure(void)
{
    double fps, seconds;
    return frames_measure(&tracker.frames, 30, &fps, &seconds) ? fps : 0;
}

static bool is_still(void)
{
    return frames_waited_ns(&tracker.frames) > FRAMES_PATIENCE_NS ||
           frames_are_masked(&tracker.frames);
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
    assert_int_equal(endings[0].gesture.way, FPS_WAY_SWIPE);
    assert_int_equal(endings[1].gesture.way, FPS_WAY_PINCH);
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
    pass(150, 10, 50);
    assert_float_equal(measure(), 0, 0);
    pass(150, 10, 50);
    assert_float_equal(measure(), 20, 0.1);
}

TEST(a_wheel_at_the_end_of_the_page_is_no_slow_page)
{
    pass(300, 10, 20);
    assert_float_equal(measure(), 50, 0.1);
    pass(200, 10, 0);
    assert_false(is_still());
    pass(400, 10, 0);
    assert_true(is_still());
    pass(260, 10, 20);
    assert_float_equal(measure(), 50, 0.1);
    assert_int_equal(frames_stalled_ns(&tracker.frames), 0);
}

TEST(nor_is_one_beside_an_animation_of_any_size_or_pace)
{
    static const double areas[] = {0, 900, 150000, 400000};
    static const uint64_t gaps_ms[] = {16, 42, 100, 500};
    for (size_t i = 0; i < ARRAY_SIZE(areas) * ARRAY_SIZE(gaps_ms); i++) {
        reset(NULL);
        frame_area = areas[i % ARRAY_SIZE(areas)];
        pass(3000, 0, gaps_ms[i / ARRAY_SIZE(areas)]);
        pass(1000, 10, gaps_ms[i / ARRAY_SIZE(areas)]);
        assert_true(is_still());
        assert_int_equal(frames_count(&tracker.frames), 0);
    }
}

TEST(nor_one_that_has_brought_a_video_into_view)
{
    frame_area = 400000;
    pass(300, 10, 20);
    frame_area = 200000;
    pass(300, 10, 42);
    assert_true(is_still());
}

TEST(a_page_that_moves_under_an_animation_is_measured)
{
    frame_area = 200000;
    pass(1000, 0, 42);
    frame_area = 400000;
    pass(300, 10, 42);
    assert_false(is_still());
    assert_float_equal(measure(), 23.8, 0.1);
}

TEST(nor_one_that_turns_slowly_without_smooth_scrolling)
{
    for (uint64_t interval_ms = 40; interval_ms <= 200; interval_ms += 40) {
        pass(1000, interval_ms, interval_ms);
        assert_float_equal(measure(), 0, 0);
        pass(1000, 0, 0);
        ending_count = 0;
    }
}

TEST(a_stall_counts_whether_or_not_it_ends)
{
    pass(1000, 10, 20);
    pass(1000, 10, 0);
    frames_note_busy(&tracker.frames, now_ms * NS_PER_MS);
    assert_float_equal(frames_per_second(&tracker.frames), 25, 0.5);
    pass(1000, 10, 20);
    assert_float_equal(frames_per_second(&tracker.frames), 33.3, 0.5);
    assert_in_range(frames_stalled_ns(&tracker.frames) / NS_PER_MS, 990, 1020);
}

TEST(a_second_long_task_is_given_more_room_than_the_first)
{
    static struct crew crew;
    struct courtesy courtesy = {0};
    for (int task = 0; task < 2; task++) {
        pass(500, 10, 20);
        crew.busy_ns = NS_PER_S;
        assert_int_equal(courtesy_check(&courtesy, &tracker, &crew, 0, now_ms * NS_PER_MS),
                         YIELD_BUSY);
        crew.busy_ns = 0;
        pass(100, 10, 20);
        assert_int_equal(courtesy_check(&courtesy, &tracker, &crew, 0, now_ms * NS_PER_MS),
                         task ? YIELD_BUSY : YIELD_NONE);
    }
}

TEST(a_held_key_repeats_and_is_no_gesture_until_the_page_moves)
{
    add(EVENT_KEY_DOWN, 200, 25, 40);
    frame_area = 900;
    pass(600, 0, 20);
    assert_false(gesture_tracker_is_sure(&tracker));
    frame_area = 400000;
    pass(600, 0, 20);
    assert_true(gesture_tracker_is_sure(&tracker));
    assert_float_equal(gesture_recent_rate(&tracker.gesture), 1000, 1);
    add(EVENT_KEY_UP, 0, 0, 0);
    pass(400, 0, 0);
    assert_int_equal(ending_count, 1);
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
        cmocka_unit_test_setup(nor_is_one_beside_an_animation_of_any_size_or_pace, reset),
        cmocka_unit_test_setup(nor_one_that_has_brought_a_video_into_view, reset),
        cmocka_unit_test_setup(a_page_that_moves_under_an_animation_is_measured, reset),
        cmocka_unit_test_setup(nor_one_that_turns_slowly_without_smooth_scrolling, reset),
        cmocka_unit_test_setup(a_stall_counts_whether_or_not_it_ends, reset),
        cmocka_unit_test_setup(a_second_long_task_is_given_more_room_than_the_first, reset),
        cmocka_unit_test_setup(a_held_key_repeats_and_is_no_gesture_until_the_page_moves, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
