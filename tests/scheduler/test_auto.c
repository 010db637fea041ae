/* Policy auto: what it learns, forecasts and tries. */
#include "tests/scheduler/scene.h"

#include <math.h>

TEST(heavy_work_goes_after_one_local_run)
{
    assert_int_equal(world_run(&world, heavy, 1), 0);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_MEASURING);
    assert_true(scheduler_wants_build(world.scheduler, &(struct scheduler_server){.id = 1}, 1, 0));
    assert_int_equal(world_run(&world, heavy, 20), 20);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_FASTER);
    assert_near(world.decision.local_seconds, 1.0, 0.001);
    assert_near(world.decision.remote_seconds, 0.1 + 0.0108 + 0.2 / 6.5, 0.002);
}

TEST(light_work_costs_no_offload_probe_or_build_and_is_not_held)
{
    struct scheduler_launch launch = world_launch(light);
    enum scheduler_reason reason;
    assert_int_equal(scheduler_route(world.scheduler, &launch, &reason), SCHEDULER_HOLD);
    assert_int_equal(world_run(&world, light, 20000), 0);
    assert_int_equal(world.probes, 0);
    assert_false(scheduler_wants_build(world.scheduler, &(struct scheduler_server){.id = 1}, 2, 0));

    int routes[3] = {0};
    for (int i = 0; i < 640; i++)
        routes[scheduler_route(world.scheduler, &launch, &reason)]++;
    assert_int_equal(routes[SCHEDULER_HOLD], 0);
    assert_int_equal(routes[SCHEDULER_DIRECT_TIMED], 10);
    assert_int_equal(reason, SCHEDULER_REASON_TOO_LIGHT);

    launch.work_items *= 1000;
    assert_int_equal(scheduler_route(world.scheduler, &launch, &reason), SCHEDULER_HOLD);
}

TEST(a_light_chain_lets_no_heavier_steps_pass)
{
    const struct job step = {light.kernel, 2e-3, 40 * light.work_items, .scalar = light.scalar};
    world_run(&world, step, 3);
    world_run(&world, (struct job){light.kernel, 1, 1 << 30, .scalar = light.scalar}, 1);
    struct scheduler_launch chain = world_launch(light), launch = world_launch(step);
    chain.repeats = 99;
    chain.seconds = light.seconds;
    scheduler_report(world.scheduler, &world.track,
                     &(struct scheduler_batch){&chain, .launch_count = 1},
                     &(struct scheduler_outcome){.place = SCHEDULER_LOCAL});
    enum scheduler_reason reason;
    assert_int_not_equal(scheduler_route(world.scheduler, &chain, &reason), SCHEDULER_HOLD);
    assert_int_equal(scheduler_route(world.scheduler, &launch, &reason), SCHEDULER_HOLD);
}

TEST(direct_work_teaches_no_habit)
{
    world_run(&world, frame, 10);
    struct scheduler_launch launch = world_launch(frame), tiny = launch;
    double before = decide(&launch, 1, 1).remote_seconds;
    const struct scheduler_outcome direct = {SCHEDULER_LOCAL, .was_direct = true};
    tiny.work_items = 1;
    for (int i = 0; i < 10; i++) {
        scheduler_report(world.scheduler, &world.track,
                         &(struct scheduler_batch){&tiny, .launch_count = 1}, &direct);
        scheduler_report(world.scheduler, &world.track, &(struct scheduler_batch){.read_bytes = 4},
                         &direct);
    }
    assert_near(decide(&launch, 1, 1).remote_seconds, before, 1e-3);
}

TEST(only_the_first_unknown_launch_of_a_batch_is_measured)
{
    world_run(&world, light, 1);
    struct scheduler_launch many = world_launch(light);
    many.repeats = 10000;
    assert_int_equal(decide(&many, 1, 1).measure_first, 1);
    world_run(&world, light, 2);
    assert_int_equal(decide(&many, 1, 0).measure_first, 0);

    struct scheduler_launch launches[] = {world_launch(light), world_launch(heavy),
                                          world_launch(heavy)};
    assert_int_equal(decide(launches, 3, 1).measure_first, 2);
    world_run(&world, heavy, 1);
    assert_int_equal(decide(launches + 2, 1, 1).place, 0);
}

TEST(the_steps_of_a_loop_are_learned_together_and_their_stalls_count)
{
    struct scheduler_launch steps[64];
    struct scheduler_batch batch = {steps, ARRAY_SIZE(steps), .server_count = 0};
    for (uint64_t work_items = 1000; work_items <= 4000; work_items *= 2) {
        for (int32_t i = 0; i < 64; i++) {
            steps[i] = world_launch((struct job){7 + (uint64_t)i % 2, 0, work_items, .scalar = i});
            steps[i].seconds = (double)work_items * (i < 8 ? 1e-5 : 1e-7);
        }
        scheduler_report(world.scheduler, &world.track, &batch,
                         &(struct scheduler_outcome){.place = SCHEDULER_LOCAL});
    }
    for (int i = 0; i < 64; i++)
        steps[i].work_items = 1000;
    assert_near(decide(steps, 64, 0).local_seconds, 8 * 1e-2 + 56 * 1e-4, 1e-4);
    steps[40].kernel = 9;
    assert_int_equal(decide(steps, 64, 0).measure_first, 41);
}

TEST(long_loops_send_even_a_first_launch)
{
    scheduler_add_kernel(world.scheduler, heavy.kernel, "k",
                         "kernel void k(global int *x, int n) { for (int i = 0; i < n; i++) ; }");
    struct job job = heavy;
    job.scalar = 2000;
    struct scheduler_launch launch = world_launch(job);
    assert_int_equal(decide(&launch, 1, 1).reason, SCHEDULER_REASON_LOOKS_HEAVY);
    assert_near(decide(&launch, 1, 0).patience, 0.21, 0.01);
    job.scalar = 2;
    launch = world_launch(job);
    assert_int_equal(decide(&launch, 1, 1).reason, SCHEDULER_REASON_MEASURING);
    assert_true(decide(&launch, 1, 0).patience == 0);
}

TEST(it_follows_the_bandwidth_down_and_up)
{
    assert_in_range(world_run(&world, frame, 30), 27, 29);
    world.servers[0].rate = 0.3e6;
    assert_in_range(world_run(&world, frame, 30), 1, 2);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_LINK_TOO_SLOW);
    world.servers[0].rate = LAN_RATE;
    assert_in_range(world_run(&world, frame, 30), 26, 30);
}

TEST(a_steady_slow_link_is_probed_ever_less)
{
    world.servers[0].rate = 0.3e6;
    assert_int_equal(world_run(&world, frame, 5000), 0);
    int probes = world.probes;
    world_run(&world, frame, 5000);
    assert_in_range(world.probes - probes, 5, 20);
}

TEST(transfers_in_batches_of_their_own_count_too)
{
    struct job job = frame;
    job.blocking = true;
    world.servers[0].rate = 1.5e6;
    assert_int_equal(world_run(&world, job, 200), 0);
    world.servers[0].rate = LAN_RATE;
    assert_in_range(world_run(&world, job, 200), 180, 200);
}

TEST(a_server_that_was_busy_is_tried_again_within_the_budget)
{
    world.servers[0].speed_up = 0.5;
    world_run(&world, heavy, 5);
    double start = world.clock;
    assert_in_range(world_run(&world, heavy, 500), 1, 10);
    assert_true(world.clock - start < 500 * 1.03);
    assert_int_equal(world_run(&world, heavy, 1), 0);
    world.servers[0].speed_up = 10;
    assert_in_range(world_run(&world, heavy, 200), 120, 200);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_FASTER);
}

TEST(work_that_its_data_has_made_light_comes_back)
{
    struct job job = heavy;
    world_run(&world, job, 5);
    job.seconds = 1e-3;
    world_run(&world, job, 3000);
    assert_int_equal(world_run(&world, job, 1000), 0);
}

TEST(a_probe_that_passes_a_batch_shows_no_faster_link)
{
    world_run(&world, heavy, 3);
    const struct scheduler_server server = {1, LAN_ROUND_TRIP, LAN_RATE, .down_rate = LAN_RATE};
    struct scheduler_launch launch = world_launch(heavy);
    struct scheduler_batch batch = {&launch, 1, .servers = &server, .server_count = 1};
    launch.seconds = 0.1;
    scheduler_report(
        world.scheduler, &world.track, &batch,
        &(struct scheduler_outcome){0, 0.1 + LAN_ROUND_TRIP, MIB, .received_bytes = MIB});
    batch.written_bytes = (uint64_t)(10 * LAN_RATE);
    assert_near(scheduler_decide(world.scheduler, &world.track, &batch).remote_seconds, 10, 0.5);
}

TEST(an_unseen_size_is_predicted_from_its_neighbours)
{
    struct job job = heavy;
    world.server_count = 0;
    for (int side = 100; side <= 1600; side *= 2) {
        job = (struct job){1, pow(side, 3) * 1e-8, (uint64_t)(side * side), side,
                           .written = (uint64_t)(side * side)};
        world_run(&world, job, 1);
        if (side >= 400)
            assert_near(world.decision.local_seconds / job.seconds, 1, 0.05);
    }
}

TEST(noise_along_an_offset_is_not_taken_for_a_trend)
{
    world.server_count = 0;
    struct job job = heavy;
    for (int i = 0; i < 3; i++) {
        job.scalar = (7 - i) << 27;
        job.seconds = heavy.seconds * (1 + 0.05 * i);
        world_run(&world, job, 1);
    }
    job.scalar = 3;
    world_run(&world, job, 1);
    assert_near(world.decision.local_seconds / heavy.seconds, 1, 0.5);
}

TEST(a_scalar_argument_can_decide)
{
    struct job brief = heavy;
    brief.scalar = 1;
    brief.seconds = heavy.seconds / 100;
    brief.written = heavy.written + heavy.read;
    brief.read = 0;
    world_run(&world, heavy, 3);
    assert_in_range(world_run(&world, brief, 20), 1, 3);
    assert_int_equal(world_run(&world, heavy, 3), 3);
    assert_int_equal(world_run(&world, brief, 3), 0);
}

TEST(the_best_of_two_servers_wins_for_each_kernel)
{
    world.servers[0] = (struct world_server){0.001, 100e6, .speed_up = 4};
    world.servers[1] = (struct world_server){0.07, 5e6, .speed_up = 100};
    world.server_count = 2;
    struct job long_job = heavy;
    long_job.seconds = 4;
    world_run(&world, long_job, 300);
    assert_int_equal(world.place, 1);
    world_run(&world, frame, 30);
    assert_int_equal(world.place, 0);
}

TEST(what_a_small_size_reads_is_not_scaled_up_to_a_large_one)
{
    struct job small = frame, large = frame;
    small.work_items /= 2;
    small.seconds /= 2;
    small.written = 1000;
    small.read = 100000;
    large.read = 1000;
    world.servers[0].rate = 1.8e6;
    world_run(&world, large, 100);
    world_run(&world, small, 30);
    world_run(&world, large, 1);
    assert_near(world.decision.remote_seconds, 0.02 + LAN_ROUND_TRIP + 251000 / 1.8e6, 0.005);
}

TEST(a_server_that_wins_narrowly_is_found)
{
    world.servers[0].speed_up = 200;
    world.servers[0].rate = 3e6; /* 0.178 s a round, against 0.2 */
    assert_in_range(world_run(&world, frame, 40), 30, 39);
}

TEST(a_good_server_does_not_hide_a_better_one)
{
    world.servers[0] = (struct world_server){0.001, 100e6, .speed_up = 10};
    world.servers[1] = (struct world_server){0.002, 100e6, .speed_up = 100};
    world.server_count = 2;
    world_run(&world, heavy, 400);
    assert_int_equal(world.place, 1);
}

TEST(a_link_is_not_probed_for_a_server_that_is_too_slow)
{
    world.servers[0].speed_up = 0.5;
    world_run(&world, heavy, 10);
    int probes = world.probes;
    world_run(&world, heavy, 100);
    assert_int_equal(world.probes, probes);
}

TEST(energy_can_favour_the_slower_side)
{
    world.servers[0].rate = 2.5e6;
    assert_int_equal(world_run(&world, frame, 50), 0);
    world_restart(&world, (struct scheduler_config){.power = &power_profile_default});
    assert_in_range(world_run(&world, frame, 50), 45, 49);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_SAVES_ENERGY);

    const struct power_profile cellular = {2, 1, 8, 6, 2, 5};
    world.servers[0].rate = LAN_RATE;
    world_restart(&world, (struct scheduler_config){.power = &cellular});
    assert_int_equal(world_run(&world, frame, 50), 0);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_SAVES_ENERGY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(heavy_work_goes_after_one_local_run),
        WORLD_TEST(light_work_costs_no_offload_probe_or_build_and_is_not_held),
        WORLD_TEST(a_light_chain_lets_no_heavier_steps_pass),
        WORLD_TEST(direct_work_teaches_no_habit),
        WORLD_TEST(only_the_first_unknown_launch_of_a_batch_is_measured),
        WORLD_TEST(the_steps_of_a_loop_are_learned_together_and_their_stalls_count),
        WORLD_TEST(long_loops_send_even_a_first_launch),
        WORLD_TEST(it_follows_the_bandwidth_down_and_up),
        WORLD_TEST(a_steady_slow_link_is_probed_ever_less),
        WORLD_TEST(transfers_in_batches_of_their_own_count_too),
        WORLD_TEST(a_server_that_was_busy_is_tried_again_within_the_budget),
        WORLD_TEST(work_that_its_data_has_made_light_comes_back),
        WORLD_TEST(a_probe_that_passes_a_batch_shows_no_faster_link),
        WORLD_TEST(an_unseen_size_is_predicted_from_its_neighbours),
        WORLD_TEST(noise_along_an_offset_is_not_taken_for_a_trend),
        WORLD_TEST(a_scalar_argument_can_decide),
        WORLD_TEST(the_best_of_two_servers_wins_for_each_kernel),
        WORLD_TEST(what_a_small_size_reads_is_not_scaled_up_to_a_large_one),
        WORLD_TEST(a_server_that_wins_narrowly_is_found),
        WORLD_TEST(a_good_server_does_not_hide_a_better_one),
        WORLD_TEST(a_link_is_not_probed_for_a_server_that_is_too_slow),
        WORLD_TEST(energy_can_favour_the_slower_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
