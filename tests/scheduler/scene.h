/* The world that the tests of policy auto share. For one file in each program. */
#ifndef TESTS_SCHEDULER_SCENE_H
#define TESTS_SCHEDULER_SCENE_H

#include "tests/scheduler/world.h"
#include "tests/unit.h"

static const struct scheduler_config automatic = {0};
static const struct scheduler_config stored = {.state_path = "state/scene.json"};

static struct world world;

static inline int open_world(UNUSED void **state)
{
    world_open(&world, automatic);
    return 0;
}

static inline int close_world(UNUSED void **state)
{
    world_close(&world);
    return 0;
}

static inline int close_stored_world(UNUSED void **state)
{
    world_close(&world);
    assert_int_equal(unlink(stored.state_path), 0);
    assert_int_equal(rmdir("state"), 0);
    return 0;
}

static inline struct scheduler_decision decide(const struct scheduler_launch *launches,
                                               size_t count, size_t server_count)
{
    const struct scheduler_server server = {1, LAN_ROUND_TRIP, LAN_RATE, LAN_RATE,
                                            .missing_builds = 1};
    const struct scheduler_batch batch = {launches, count, .servers = &server,
                                          .server_count = server_count};
    return scheduler_decide(world.scheduler, &world.track, &batch);
}

#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, open_world, close_world)
/* For one that restarts with `stored`. */
#define STORED_TEST(name) cmocka_unit_test_setup_teardown(name, open_world, close_stored_world)

#endif
