/* The world and the jobs that the tests of policy auto share. For one file in each program. */
#ifndef TESTS_SCHEDULER_SCENE_H
#define TESTS_SCHEDULER_SCENE_H

#include "common/text.h"
#include "tests/scheduler/world.h"
#include "tests/unit.h"

#include <libgen.h>

static const struct scheduler_config automatic = {0};
static const struct job heavy = {1, 1.0, 1 << 20, 100, .written = 100000, .read = 100000};
static const struct job light = {2, 50e-6, 4096, 100, .written = 16384, .read = 16384};
/* Pays on the LAN, and not at a tenth of its rate. */
static const struct job frame = {3, 0.2, 1 << 18, 100, .written = 250000, .read = 250000};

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

static inline char *new_state_file(void)
{
    char folder[] = "/tmp/eoffload-state-XXXXXX";
    assert_non_null(mkdtemp(folder));
    return text_format("%s/state.json", folder);
}

static inline void remove_state_file(char *path)
{
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(dirname(path)), 0);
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

#endif
