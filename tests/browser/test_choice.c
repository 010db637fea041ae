#include "common/random.h"
#include "predictor/fps/feedback.h"
#include "predictor/fps/search.h"
#include "predictor/fps/targets.h"
#include "tests/unit.h"

#include <math.h>

static struct fps_machine make_machine(size_t little_steps, size_t big_steps)
{
    uint32_t steps[100];
    for (uint32_t i = 0; i < ARRAY_SIZE(steps); i++)
        steps[i] = 200000 + 100000 * i;
    struct fps_machine machine = {0};
    assert_int_equal(fps_machine_add_cluster(&machine, "little", 0, 0.4, steps, little_steps), 0);
    assert_int_equal(fps_machine_add_cluster(&machine, "big", 4, 1, steps, big_steps), 0);
    return machine;
}

TEST(the_search_agrees_with_trying_every_setting)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct fps_machine machine =
            make_machine(1 + (size_t)random_below(&seed, 5), 1 + (size_t)random_below(&seed, 40));
        double fps[FPS_MOST_SETTINGS];
        double sum = 0;
        for (size_t i = 0; i < machine.setting_count; i++) {
            sum += fps[i] = 60 * machine.settings[i].speed + 20 * random_unit(&seed);
            machine.settings[i].power *= 1 + random_unit(&seed);
        }
        fps_make_monotonic(&machine, fps);
        double target = 90 * random_unit(&seed);
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < machine.setting_count; i++) {
            sum -= fps[i];
            if (i > 0 && machine.settings[i].cluster == machine.settings[i - 1].cluster)
                assert_true(fps[i] >= fps[i - 1]);
            if (fps[i] >= target &&
                (best == SIZE_MAX || machine.settings[i].power < machine.settings[best].power))
                best = i;
        }
        assert_float_equal(sum, 0, 1e-6);
        assert_int_equal(fps_search(&machine, fps, target),
                         best == SIZE_MAX ? machine.setting_count - 1 : best);
    }
}

TEST(a_long_list_of_steps_keeps_its_ends)
{
    struct fps_machine machine = make_machine(1, 100);
    assert_int_equal(machine.setting_count, 1 + FPS_MOST_STEPS);
    assert_int_equal(machine.settings[1].khz, 200000);
    assert_int_equal(machine.settings[FPS_MOST_STEPS].khz, 10100000);
}

static struct fps_feedback feedback;

/* Plays a gesture on a page whose FPS is `truth` times the speed, and returns its FPS after
 * `windows` of 200 ms. */
static double steer(const double *predicted, double truth, double target, int windows)
{
    struct fps_machine machine = make_machine(13, 19);
    fps_feedback_begin(&feedback, FPS_WAY_WHEEL);
    fps_feedback_expect(&feedback, &machine, 800, predicted, target);
    for (;;) {
        const struct fps_setting *setting =
            &machine.settings[fps_feedback_choose(&feedback, &machine, target)];
        double fps = fmin(truth * setting->speed, 60);
        if (windows-- == 0)
            return fps;
        fps_feedback_add(&feedback, setting, fps, 0.2, target);
    }
}

TEST(feedback_mends_a_model_that_is_wrong_either_way)
{
    struct fps_machine machine = make_machine(13, 19);
    for (int i = 0; i < 2; i++) {
        double predicted[FPS_MOST_SETTINGS];
        for (size_t j = 0; j < machine.setting_count; j++)
            predicted[j] = fmin((i ? 400 : 45) * machine.settings[j].speed, 60);
        assert_true(fabs(steer(predicted, 130, 30, 0) - 30) > 15);
        assert_in_range(steer(predicted, 130, 30, 4), 28, 35);
    }
}

TEST(feedback_alone_starts_from_the_prior_and_finds_any_page)
{
    assert_in_range(steer(NULL, 100, 30, 0), 30, 33);
    assert_in_range(steer(NULL, 400, 30, 4), 28, 36);
    assert_in_range(steer(NULL, 130, 58, 30), 52, 60);
    assert_float_equal(steer(NULL, 20, 30, 5), 20, 0);
}

TEST(gestures_teach_the_next_and_one_odd_page_is_soon_forgotten)
{
    for (int i = 0; i < 20; i++) {
        fps_feedback_turn_page(&feedback);
        steer(NULL, 200, 30, 7);
        assert_true(fps_feedback_remember(&feedback, 800));
    }
    fps_feedback_turn_page(&feedback);
    assert_in_range(steer(NULL, 200, 30, 0), 28, 35);
    steer(NULL, 60, 30, 7);
    fps_feedback_remember(&feedback, 800);
    assert_in_range(steer(NULL, 60, 30, 0), 24, 33);
    fps_feedback_turn_page(&feedback);
    assert_in_range(steer(NULL, 200, 30, 0), 28, 38);
    memset(&feedback, 0, sizeof feedback);
}

TEST(a_slow_start_is_not_chased_and_a_slow_page_is)
{
    struct fps_machine machine = make_machine(13, 19);
    fps_feedback_begin(&feedback, FPS_WAY_WHEEL);
    fps_feedback_expect(&feedback, &machine, 800, NULL, 30);
    const struct fps_setting *first =
        &machine.settings[fps_feedback_choose(&feedback, &machine, 30)];
    double speeds[3];
    for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
        fps_feedback_add(&feedback, first, 15, 0.2, 30);
        speeds[i] = machine.settings[fps_feedback_choose(&feedback, &machine, 30)].speed;
    }
    assert_true(speeds[0] < 1.2 * first->speed);
    assert_true(speeds[2] > 1.5 * first->speed);
}

TEST(a_small_shortfall_is_taken_only_for_a_large_saving)
{
    struct fps_machine machine = {0};
    fps_machine_add_cluster(&machine, "all", 0, 1, (uint32_t[]){290000, 580000, 1000000}, 3);
    fps_feedback_begin(&feedback, FPS_WAY_WHEEL);
    fps_feedback_expect(&feedback, &machine, 800, NULL, 30);
    assert_int_equal(fps_feedback_choose(&feedback, &machine, 30), 0);
    assert_int_equal(fps_feedback_choose(&feedback, &machine, 33), 1);
    assert_int_equal(fps_feedback_choose(&feedback, &machine, 60), 2);
    machine.settings[1].power = 1.05 * machine.settings[0].power;
    assert_int_equal(fps_feedback_choose(&feedback, &machine, 30), 1);
}

TEST(only_settings_within_the_limits_are_chosen)
{
    struct fps_machine machine = make_machine(13, 19);
    fps_machine_limit(&machine, 0, 550000, 1400000);
    fps_machine_limit(&machine, 1, 1050000, 1050000);
    double fps[FPS_MOST_SETTINGS];
    for (size_t i = 0; i < machine.setting_count; i++)
        fps[i] = 60 * machine.settings[i].speed;
    assert_int_equal(machine.settings[fps_search(&machine, fps, 1)].khz, 600000);
    assert_int_equal(machine.settings[fps_search(&machine, fps, 59)].khz, 1000000);
}

TEST(targets_are_interpolated_and_survive_being_written)
{
    struct fps_targets targets = {0};
    assert_float_equal(fps_targets_get(&targets, FPS_PINCH, 500), 30, 0);
    assert_int_equal(fps_targets_parse(&targets, " Scroll@2000 = 45, 22.5,scroll@1000=25"), 0);
    assert_float_equal(fps_targets_get(&targets, FPS_SCROLL, 10), 25, 0);
    assert_float_equal(fps_targets_get(&targets, FPS_SCROLL, 1250), 30, 0);
    assert_float_equal(fps_targets_get(&targets, FPS_SCROLL, 9000), 45, 0);
    assert_float_equal(fps_targets_get(&targets, FPS_PINCH, 500), 22.5, 0);
    AUTO_FREE char *text = fps_targets_format(&targets);
    assert_string_equal(text, "scroll@1000=25,scroll@2000=45,pinch@0=22.5");
    static const char *const bad[] = {"",     "0",      "-3",     "501",       "fast",
                                      "22,5", "zoom=3", "pinch=", "pinch@x=3", "30,"};
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_true(fps_targets_parse(&targets, bad[i]) < 0);
    assert_float_equal(fps_targets_get(&targets, FPS_PINCH, 500), 22.5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_agrees_with_trying_every_setting),
        cmocka_unit_test(a_long_list_of_steps_keeps_its_ends),
        cmocka_unit_test(feedback_mends_a_model_that_is_wrong_either_way),
        cmocka_unit_test(feedback_alone_starts_from_the_prior_and_finds_any_page),
        cmocka_unit_test(gestures_teach_the_next_and_one_odd_page_is_soon_forgotten),
        cmocka_unit_test(a_slow_start_is_not_chased_and_a_slow_page_is),
        cmocka_unit_test(a_small_shortfall_is_taken_only_for_a_large_saving),
        cmocka_unit_test(only_settings_within_the_limits_are_chosen),
        cmocka_unit_test(targets_are_interpolated_and_survive_being_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
