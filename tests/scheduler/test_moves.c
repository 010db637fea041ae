/* Policy auto: when work changes sides, and when the guard stops it. */
#include "tests/scheduler/scene.h"

TEST(a_dear_first_upload_is_paid_once_the_loop_has_earned_it)
{
    const struct job bodies = {4, 0.1, 1 << 16, 100, .resident = 13000000};
    assert_int_equal(world_run(&world, bodies, 10), 0);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_MOVE_TOO_DEAR);
    assert_in_range(world_run(&world, bodies, 100), 95, 99);
    assert_int_equal(world.moves, 1);
}

TEST(a_very_dear_move_waits_for_a_long_run_or_the_next)
{
    const struct job job = {4, 0.2, 1 << 16, 100, .resident = (uint64_t)(10 * LAN_RATE)};
    world_restart(&world, stored);
    assert_int_equal(world_run(&world, job, 150), 0);
    assert_true(scheduler_expects_offload(world.scheduler, job.kernel));
    world_restart(&world, stored);
    assert_in_range(world_run(&world, job, 150), 145, 150);
    world_restart(&world, automatic);
    assert_in_range(world_run(&world, job, 1000), 550, 650);
}

TEST(no_move_is_made_just_before_the_last_run_ended)
{
    const struct job job = {4, 0.2, 1 << 16, 100, .resident = (uint64_t)(1.8 * LAN_RATE)};
    world_restart(&world, stored);
    world.server_count = 0;
    world_run(&world, job, 8);
    world.server_count = 1;
    world_restart(&world, stored);
    assert_int_equal(world_run(&world, job, 8), 0);
    assert_in_range(world_run(&world, job, 8), 7, 8);
}

TEST(a_batch_that_is_cheap_to_send_does_not_go_on_what_dear_ones_have_missed)
{
    const struct job dear = {4, 0.2, 1 << 16, 100, .resident = (uint64_t)(10 * LAN_RATE)};
    const struct job cheap = {5, 0.05, 1 << 16, 100, .resident = (uint64_t)LAN_RATE};
    for (int i = 0; i < 60; i++) {
        world_run(&world, dear, 2);
        world_run(&world, cheap, 1);
    }
    assert_int_equal(world.moves, 0);
}

TEST(a_look_up_in_a_large_table_does_not_hold_heavy_work_back)
{
    struct scheduler_launch launches[] = {world_launch(light), world_launch(heavy)};
    const struct scheduler_server server = {1, LAN_ROUND_TRIP, LAN_RATE, .down_rate = LAN_RATE};
    const struct scheduler_batch batch = {launches, 2, .servers = &server, .server_count = 1};
    const struct scheduler_outcome here = {.place = SCHEDULER_LOCAL};
    enum scheduler_reason reason;
    launches[0].seconds = light.seconds;
    launches[1].seconds = heavy.seconds;
    scheduler_report(world.scheduler, &world.track, &batch, &here);
    assert_int_equal(scheduler_route(world.scheduler, &launches[0], &reason), SCHEDULER_HOLD);

    launches[0].memory_bytes = 64 * MIB;
    scheduler_report(world.scheduler, &world.track, &batch, &here);
    assert_int_not_equal(scheduler_route(world.scheduler, &launches[0], &reason), SCHEDULER_HOLD);
    assert_false(scheduler_expects_offload(world.scheduler, light.kernel));
    assert_true(scheduler_expects_offload(world.scheduler, heavy.kernel));
}

TEST(kernels_that_share_data_stay_together)
{
    const struct job step = {4, 0.3, 1 << 16, 100, .resident = 3000000};
    const struct job tidy = {5, 1e-4, 64, 100, .resident = 3000000};
    for (int i = 0; i < 100; i++) {
        world_run(&world, step, 1);
        world_run(&world, tidy, 1);
    }
    assert_int_equal(world.moves, 1);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_FOLLOWS_DATA);
}

TEST(a_cost_that_probes_miss_does_not_make_work_bounce)
{
    world.servers[0].stall = 0.3;
    double start = world.clock;
    world_run(&world, frame, 2000);
    assert_in_range(world.moves, 2, 24);
    assert_true(world.clock - start < 2000 * frame.seconds * 1.03);
}

TEST(a_cost_that_only_the_clock_shows_stops_offloading_in_this_run_and_the_next)
{
    world_restart(&world, stored);
    world.hidden_seconds = 3;
    double start = world.clock;
    assert_in_range(world_run(&world, heavy, 20), 1, 3);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_WAS_LOSING);

    world_restart(&world, stored);
    assert_int_equal(world_run(&world, heavy, 20), 0);
    world_run(&world, heavy, 2000);
    assert_true(world.clock - start < 1.04 * 2040 * heavy.seconds);
    world.hidden_seconds = 0;
    assert_in_range(world_run(&world, heavy, 1000), 700, 1000);
}

TEST(a_dear_first_launch_is_not_held_against_the_next)
{
    for (int is_early = 0; is_early <= 1; is_early++) {
        world_restart(&world, automatic);
        world.is_spent_early = is_early;
        world_run(&world, heavy, 1);
        world.hidden_seconds = 5;
        assert_int_equal(world_run(&world, heavy, 1), 1);
        world.hidden_seconds = 0;
        world.track.server = world.track.placed = 0;
        assert_int_equal(world_run(&world, heavy, 3), 3);
    }
}

TEST(a_dear_move_is_not_undone_for_a_small_loss)
{
    struct job job = heavy;
    job.resident = (uint64_t)(10 * LAN_RATE);
    while (world_run(&world, job, 1) == 0)
        continue;
    world.hidden_seconds = 3;
    assert_int_equal(world_run(&world, job, 3), 3);
    assert_in_range(world_run(&world, job, 10), 1, 4);
    assert_int_equal(world.decision.place, SCHEDULER_LOCAL);
}

TEST(work_that_is_still_on_its_way_is_followed)
{
    world_run(&world, heavy, 2);
    world.track = (struct scheduler_track){0};
    const struct scheduler_server server = {1, LAN_ROUND_TRIP, LAN_RATE, .down_rate = LAN_RATE};
    struct scheduler_launch launch = world_launch(heavy);
    struct scheduler_batch batch = {&launch, 1, .servers = &server, .server_count = 1};
    scheduler_report_placed(world.scheduler, &world.track, &batch, 0);
    scheduler_report_spent(world.scheduler, &world.track, 5);

    /* By itself, this one would stay here. */
    batch.written_bytes = (uint64_t)(2 * heavy.seconds * LAN_RATE);
    batch.download_bytes = 10 * batch.written_bytes;
    struct scheduler_decision decision = scheduler_decide(world.scheduler, &world.track, &batch);
    assert_int_equal(decision.reason, SCHEDULER_REASON_FOLLOWS_DATA);
}

TEST(the_last_run_does_not_call_back_work_that_is_still_on_its_way)
{
    world_restart(&world, stored);
    world_run(&world, heavy, 30);
    world_restart(&world, stored);
    const struct scheduler_server server = {1, LAN_ROUND_TRIP, LAN_RATE, .down_rate = LAN_RATE};
    struct scheduler_launch launch = world_launch(heavy);
    struct scheduler_batch batch = {&launch, 1, .servers = &server, .server_count = 1};
    scheduler_report_placed(world.scheduler, &world.track, &batch, 0);

    batch.written_bytes = (uint64_t)(2 * heavy.seconds * LAN_RATE);
    batch.download_bytes = 3 * batch.written_bytes;
    assert_int_equal(scheduler_decide(world.scheduler, &world.track, &batch).place, 0);
}

TEST(a_dear_move_for_a_narrow_gain_never_costs_a_tenth)
{
    struct job job = {4, 1.6, 1 << 20, 100, .written = 8000000, .resident = 20000000};
    double start = world.clock;
    for (int rounds = 1; rounds <= 100; rounds++) {
        world_run(&world, job, 1);
        assert_true(world.clock - start < 1.1 * rounds * job.seconds);
    }
    assert_int_equal(world.place, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_dear_first_upload_is_paid_once_the_loop_has_earned_it),
        STORED_TEST(a_very_dear_move_waits_for_a_long_run_or_the_next),
        STORED_TEST(no_move_is_made_just_before_the_last_run_ended),
        WORLD_TEST(a_batch_that_is_cheap_to_send_does_not_go_on_what_dear_ones_have_missed),
        WORLD_TEST(a_look_up_in_a_large_table_does_not_hold_heavy_work_back),
        WORLD_TEST(kernels_that_share_data_stay_together),
        WORLD_TEST(a_cost_that_probes_miss_does_not_make_work_bounce),
        STORED_TEST(a_cost_that_only_the_clock_shows_stops_offloading_in_this_run_and_the_next),
        WORLD_TEST(a_dear_first_launch_is_not_held_against_the_next),
        WORLD_TEST(a_dear_move_is_not_undone_for_a_small_loss),
        WORLD_TEST(work_that_is_still_on_its_way_is_followed),
        STORED_TEST(the_last_run_does_not_call_back_work_that_is_still_on_its_way),
        STORED_TEST(the_last_run_does_not_call_back_work_that_is_still_on_its_way),
        WORLD_TEST(a_dear_move_for_a_narrow_gain_never_costs_a_tenth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
