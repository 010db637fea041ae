/* Policy auto: what is built on a server, and how long that is waited for. */
#include "tests/scheduler/scene.h"

TEST(nothing_is_built_for_a_move_that_is_far_off)
{
    const struct job job = {4, 1.6, 1 << 20, 100, .written = 9000000, .resident = 20000000};
    assert_int_equal(world_run(&world, job, 6), 0);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_MOVE_TOO_DEAR);
    assert_false(world.servers[0].built);
}

TEST(one_large_launch_among_small_ones_is_not_taken_for_a_loop)
{
    const struct job large = {4, 0.25, 1 << 22, .scalar = 100},
                     small = {4, 0.06, 700, .scalar = 100};
    world_restart(&world, stored);
    world.server_count = 0;
    world_run(&world, large, 1);
    world_run(&world, small, 20);
    world_run(&world, light, 20);
    world_restart(&world, stored);
    struct scheduler_launch launches[] = {world_launch(large), world_launch(light)};
    assert_int_equal(decide(launches, 2, 1).reason, SCHEDULER_REASON_MOVE_TOO_DEAR);
    launches[0] = world_launch(small);
    assert_int_equal(decide(launches, 1, 1).place, 0);
}

/* A run without a server: one launch, trifles of the same kernel, and the main work. */
static void restart_after_prelude(struct job prelude, int main_rounds)
{
    world_restart(&world, stored);
    world.server_count = 0;
    world_run(&world, prelude, 1);
    world_run(&world, (struct job){prelude.kernel, 1e-5, 16, .scalar = 100}, 5);
    world_run(&world, heavy, main_rounds);
    world_restart(&world, stored);
    assert_false(scheduler_expects_offload(world.scheduler, prelude.kernel));
}

TEST(a_minor_kernel_is_not_built_ahead_of_the_main_work)
{
    const struct job prelude = {4, 2, 1 << 22, .scalar = 100};
    restart_after_prelude(prelude, 15);
    struct scheduler_launch launch = world_launch(prelude);
    assert_int_equal(decide(&launch, 1, 1).reason, SCHEDULER_REASON_MOVE_TOO_DEAR);
    launch.repeats = 2;
    assert_int_equal(decide(&launch, 1, 1).place, 0);

    const struct scheduler_server server = {.id = 1};
    for (int round = 1; round <= 3; round++) {
        world_run(&world, prelude, 1);
        assert_true(scheduler_expects_offload(world.scheduler, prelude.kernel));
        assert_int_equal(scheduler_wants_build(world.scheduler, &server, prelude.kernel, 0),
                         round == 3);
    }
}

TEST(main_work_that_the_link_kept_here_sets_the_scale_and_is_not_minor_itself)
{
    const struct job prelude = {4, 2, 1 << 22, .scalar = 100, .written = 100000};
    world_restart(&world, stored);
    world.servers[0].rate = 1e4;
    assert_int_equal(world_run(&world, heavy, 15) + world_run(&world, prelude, 1), 0);
    world.clock += 3600;
    world_restart(&world, stored);
    assert_false(scheduler_expects_offload(world.scheduler, heavy.kernel));
    struct scheduler_launch launches[] = {world_launch(prelude), world_launch(heavy)};
    assert_int_equal(decide(&launches[0], 1, 1).reason, SCHEDULER_REASON_MOVE_TOO_DEAR);
    assert_int_equal(decide(&launches[1], 1, 1).place, 0);
}

TEST(a_lone_launch_is_built_for_where_little_else_is_done)
{
    const struct job prelude = {4, 2, 1 << 22, .scalar = 100};
    restart_after_prelude(prelude, 3);
    struct scheduler_launch launch = world_launch(prelude);
    assert_int_equal(decide(&launch, 1, 1).place, 0);
}

TEST(a_kept_build_is_waited_for_once)
{
    world_run(&world, heavy, 2);
    world.track = (struct scheduler_track){0};
    struct scheduler_launch launch = world_launch(heavy);
    launch.repeats = 9;
    assert_near(decide(&launch, 1, 1).build_patience, 1, 0.01);
    assert_true(decide(&launch, 1, 1).build_patience == 0);
}

TEST(a_slow_build_is_not_waited_for_again_and_again)
{
    world_run(&world, heavy, 1);
    scheduler_report_spent(world.scheduler, &world.track, -0.5);
    struct scheduler_launch launch = world_launch(heavy);
    double waited = 0;
    for (int i = 0; i < 100; i++) {
        double seconds = decide(&launch, 1, 1).build_patience;
        scheduler_report_waiting(world.scheduler, seconds);
        world.clock += seconds + heavy.seconds;
        waited += seconds;
    }
    assert_near(waited, 4, 1);
    assert_int_equal(decide(&launch, 1, 1).place, 0);
}

TEST(a_batch_must_repay_each_build_that_it_needs)
{
    world_run(&world, heavy, 1);
    struct scheduler_launch launch = world_launch(heavy);
    struct scheduler_server server = {1, LAN_ROUND_TRIP, LAN_RATE, LAN_RATE, .missing_builds = 6};
    const struct scheduler_batch batch = {&launch, 1, .servers = &server, .server_count = 1};
    struct scheduler_decision decision = scheduler_decide(world.scheduler, &world.track, &batch);
    assert_true(decision.reason == SCHEDULER_REASON_MOVE_TOO_DEAR && decision.patience == 0);
    server.missing_builds = 2;
    assert_int_equal(scheduler_decide(world.scheduler, &world.track, &batch).place, 0);
}

TEST(a_small_last_launch_does_not_undo_a_kernels_record)
{
    world_run(&world, heavy, 5);
    world_run(&world, (struct job){heavy.kernel, 1e-5, 16, .scalar = 100}, 5);
    assert_true(scheduler_expects_offload(world.scheduler, heavy.kernel));
}

TEST(a_light_kernel_is_not_compiled_for_what_a_heavy_one_has_missed)
{
    world_run(&world, heavy, 1);
    struct scheduler_launch slight = world_launch((struct job){heavy.kernel + 1, .work_items = 1});
    slight.seconds = 0.05;
    scheduler_report(world.scheduler, &world.track,
                     &(struct scheduler_batch){&slight, .launch_count = 1},
                     &(struct scheduler_outcome){.place = SCHEDULER_LOCAL});
    world.track.rival = 1;
    world.track.regret = 5;
    assert_int_equal(decide(&slight, 1, 1).reason, SCHEDULER_REASON_MOVE_TOO_DEAR);
    assert_false(scheduler_expects_offload(world.scheduler, slight.kernel));
}

TEST(a_long_batch_is_begun_here_while_the_server_builds)
{
    world_run(&world, heavy, 1);
    struct scheduler_launch launch = world_launch(heavy);
    assert_near(decide(&launch, 1, 1).build_patience, 0.1, 0.01);
    launch.repeats = 9;
    struct scheduler_decision decision = decide(&launch, 1, 1);
    assert_true(decision.place == 0 && decision.build_patience == 0);
    assert_near(decision.meanwhile, 0.01, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(nothing_is_built_for_a_move_that_is_far_off),
        STORED_TEST(one_large_launch_among_small_ones_is_not_taken_for_a_loop),
        STORED_TEST(a_minor_kernel_is_not_built_ahead_of_the_main_work),
        STORED_TEST(main_work_that_the_link_kept_here_sets_the_scale_and_is_not_minor_itself),
        STORED_TEST(a_lone_launch_is_built_for_where_little_else_is_done),
        WORLD_TEST(a_kept_build_is_waited_for_once),
        WORLD_TEST(a_slow_build_is_not_waited_for_again_and_again),
        WORLD_TEST(a_batch_must_repay_each_build_that_it_needs),
        WORLD_TEST(a_small_last_launch_does_not_undo_a_kernels_record),
        WORLD_TEST(a_light_kernel_is_not_compiled_for_what_a_heavy_one_has_missed),
        WORLD_TEST(a_long_batch_is_begun_here_while_the_server_builds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
