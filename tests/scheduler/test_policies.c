/* The policies other than auto, and the settings that choose between them. */
#include "common/random.h"
#include "predictor/offload/neighbours.h"
#include "tests/scheduler/world.h"
#include "tests/unit.h"

#include <errno.h>
#include <math.h>

TEST(the_paper_runs_once_here_then_sixteen_times_there_whatever_it_costs)
{
    struct world world;
    world_open(&world, (struct scheduler_config){.policy = SCHEDULER_POLICY_PAPER});
    world.servers[0].rate = 0.3e6;
    assert_int_equal(world_run(&world, frame, 1), 0);
    assert_int_equal(world_run(&world, frame, 16), 16);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_TRAINING);
    assert_int_equal(world_run(&world, frame, 1), 0);
    assert_int_equal(world.decision.reason, SCHEDULER_REASON_NEIGHBOUR);

    /* Its known weakness: nothing ever corrects a "local". */
    world.servers[0].rate = LAN_RATE;
    assert_int_equal(world_run(&world, frame, 100), 0);
    world_close(&world);
}

TEST(the_paper_places_unseen_bandwidths_by_the_nearest_seen)
{
    for (int blocking = 0; blocking < 2; blocking++) {
        struct job job = frame;
        job.blocking = blocking;
        struct world world;
        world_open(&world, (struct scheduler_config){.policy = SCHEDULER_POLICY_PAPER});
        world.servers[0].rate = 0.5e6;
        world_run(&world, job, 9);
        world.servers[0].rate = LAN_RATE;
        world_run(&world, job, 8);
        world.servers[0].rate = 5e6;
        assert_in_range(world_run(&world, job, 20), 16, 20);
        world.servers[0].rate = 1e6;
        assert_in_range(world_run(&world, job, 20), 0, 4);
        world_close(&world);
    }
}

TEST(the_ring_forgets_its_oldest_instance)
{
    static struct neighbours ring;
    neighbours_add(&ring, (struct attributes){10, 3}, true);
    for (int i = 1; i < NEIGHBOURS_RING; i++)
        neighbours_add(&ring, (struct attributes){1, 3}, false);
    assert_true(neighbours_vote(&ring, (struct attributes){9, 3}, 1));
    assert_false(neighbours_vote(&ring, (struct attributes){9, 3}, 3));
    neighbours_add(&ring, (struct attributes){1, 3}, true);
    assert_true(neighbours_vote(&ring, (struct attributes){1, 3}, 1));
    neighbours_add(&ring, (struct attributes){2, 3}, false);
    assert_false(neighbours_vote(&ring, (struct attributes){9, 3}, 1));
}

TEST(the_vote_agrees_with_a_plain_search)
{
    static struct neighbours ring;
    uint64_t seed = 7;
    for (int step = 0; step < 500; step++) {
        struct attributes point = {(double)random_below(&seed, 40), (double)random_below(&seed, 9)};
        double least = INFINITY;
        bool expected = false;
        for (size_t i = 0; i < ring.count; i++) {
            double distance =
                pow(ring.ctoc[i] - point.ctoc, 2) + pow(ring.n_argset[i] - point.n_argset, 2);
            expected = distance <= least ? ring.offload[i] : expected;
            least = MIN(least, distance);
        }
        assert_int_equal(neighbours_vote(&ring, point, 1), expected);
        neighbours_add(&ring, point, random_below(&seed, 2));
    }
}

static uint64_t placements(enum scheduler_policy policy, uint64_t seed, size_t servers)
{
    struct world world;
    world_open(&world, (struct scheduler_config){.policy = policy, .seed = seed});
    world.server_count = servers;
    uint64_t bits = 0;
    for (int i = 0; i < 64; i++)
        bits = 2 * bits + (uint64_t)world_run(&world, frame, 1);
    world_close(&world);
    return bits;
}

TEST(fixed_and_random_policies_do_as_they_say)
{
    assert_int_equal(placements(SCHEDULER_POLICY_LOCAL, 0, 1), 0);
    assert_int_equal(placements(SCHEDULER_POLICY_REMOTE, 0, 1), UINT64_MAX);
    assert_int_equal(placements(SCHEDULER_POLICY_REMOTE, 0, 0), 0);
    uint64_t drawn = placements(SCHEDULER_POLICY_RANDOM, 5, 1);
    assert_in_range(__builtin_popcountll(drawn), 20, 44);
    assert_int_equal(placements(SCHEDULER_POLICY_RANDOM, 5, 1), drawn);
    assert_int_not_equal(placements(SCHEDULER_POLICY_RANDOM, 6, 1), drawn);
}

/* Returns the policy, or a negative errno. */
static int open_with(const char *text, struct error *error)
{
    struct settings *settings;
    struct scheduler *scheduler = NULL;
    assert_int_equal(settings_parse("app", "config.ini", text, &settings, error), 0);
    int result = scheduler_open(settings, "app", &scheduler, error);
    if (result == 0)
        result = (int)scheduler_policy(scheduler);
    scheduler_free(scheduler);
    settings_free(settings);
    return result;
}

TEST(a_wrong_policy_is_quoted)
{
    struct error error;
    assert_int_equal(open_with("policy = Paper", &error), SCHEDULER_POLICY_PAPER);
    assert_int_equal(open_with("policy = random:12", &error), SCHEDULER_POLICY_RANDOM);
    assert_int_equal(open_with("policy = random", &error), -EINVAL);
    assert_int_equal(open_with("policy = auto:1", &error), -EINVAL);
    assert_int_equal(open_with("policy = random:x", &error), -EINVAL);
    assert_contains(error.message, "random:x");
    assert_int_equal(open_with("objective = energy\npower_profile = none.ini", &error), -ENOENT);
    assert_contains(error.message, "none.ini");
}

static int load_profile(const char *text, struct power_profile *profile, struct error *error)
{
    AUTO_FCLOSE FILE *file = fopen("power.ini", "w");
    assert_true(file && fputs(text, file) >= 0 && fflush(file) == 0);
    *profile = power_profile_default;
    return power_profile_load("power.ini", profile, error);
}

TEST(a_power_profile_reads_as_people_write_it)
{
    struct power_profile profile;
    struct error error;
    assert_int_equal(load_profile("\xef\xbb\xbf[phone]\r\nformat = 1\r\nComputing-Watts = 2,5\r"
                                  "  tail_seconds: 11 # LTE\n",
                                  &profile, &error),
                     0);
    assert_true(profile.computing == 2.5 && profile.tail_seconds == 11);
    assert_true(profile.sending == power_profile_default.sending);

    static const char *const faults[][2] = {
        {"computing_watts = 0", "above 0"},      {"tail_watts = -1", "\"-1\""},
        {"sending = 1", "unknown key"},          {"format = 2", "upgrade"},
        {"tail_watts = 1\noops", "power.ini:2"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        assert_int_equal(load_profile(faults[i][0], &profile, &error), -EINVAL);
        assert_contains(error.message, faults[i][1]);
        assert_memory_equal(&profile, &power_profile_default, sizeof profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_paper_runs_once_here_then_sixteen_times_there_whatever_it_costs),
        cmocka_unit_test(the_paper_places_unseen_bandwidths_by_the_nearest_seen),
        cmocka_unit_test(the_ring_forgets_its_oldest_instance),
        cmocka_unit_test(the_vote_agrees_with_a_plain_search),
        cmocka_unit_test(fixed_and_random_policies_do_as_they_say),
        cmocka_unit_test(a_wrong_policy_is_quoted),
        cmocka_unit_test(a_power_profile_reads_as_people_write_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
