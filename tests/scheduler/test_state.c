#include "common/file.h"
#include "common/log.h"
#include "common/random.h"
#include "common/text.h"
#include "predictor/offload/state.h"
#include "predictor/offload/state_format.h"
#include "tests/scheduler/world.h"
#include "tests/unit.h"

#include <math.h>
#include <sys/resource.h>

#define PATH "state/app.json"
#define DAY (24 * 3600.0)

static const struct scheduler_config remembering = {.state_path = PATH};

static int forget(UNUSED void **state)
{
    unlink(PATH);
    unlink(PATH ".damaged");
    return file_make_directories("state", 0700);
}

static char *contents(const char *path)
{
    char *text = NULL;
    assert_int_equal(file_read(path, MIB, &text, NULL), 0);
    return text;
}

static char *fixture(void)
{
    AUTO_FREE char *path =
        text_format("%s/tests/scheduler/fixtures/state-1.json", getenv("EOFFLOAD_TEST_ROOT"));
    return contents(path);
}

static void store(const char *text)
{
    assert_int_equal(file_write_atomic(PATH, text, strlen(text), 0600), 0);
}

/* Runs the program once, and returns whether its first round went to the server. */
static bool starts_remote(struct job job, double clock, int rounds)
{
    struct world world;
    world_open(&world, (struct scheduler_config){0});
    world.clock = clock;
    world_restart(&world, remembering);
    bool remote = world_run(&world, job, 1) == 1;
    world_run(&world, job, rounds - 1);
    world_close(&world);
    return remote;
}

TEST(a_program_with_one_launch_gains_from_its_second_run)
{
    assert_false(starts_remote(heavy, WORLD_EPOCH, 1));
    assert_true(starts_remote(heavy, WORLD_EPOCH + DAY, 1));
    assert_false(starts_remote(heavy, WORLD_EPOCH + 40 * DAY, 1));
}

TEST(a_loop_that_was_long_last_time_moves_at_once)
{
    const struct job bodies = {4, 0.1, 1 << 16, 100, .resident = 13000000};
    assert_false(starts_remote(bodies, WORLD_EPOCH, 100));
    assert_true(starts_remote(bodies, WORLD_EPOCH + 60, 3));
    assert_false(starts_remote(bodies, WORLD_EPOCH + 120, 3));
}

TEST(wild_estimates_are_stored_so_that_they_can_be_read)
{
    struct knowledge wild = {.credit = INFINITY}, read = {0};
    knowledge_server(&wild, 1, WORLD_EPOCH)->link =
        (struct link_belief){1e30, NAN, .measured = WORLD_EPOCH};
    struct known_kernel *kernel = knowledge_kernel(&wild, 2);
    kernel->used = WORLD_EPOCH;
    kernel->habit.read = 1e30;
    AUTO_FREE char *text = state_format_print(&wild);
    assert_non_null(text);
    assert_int_equal(state_format_parse(text, strlen(text), &read, WORLD_EPOCH), 0);
    assert_non_null(knowledge_find_kernel(&read, 2));
    knowledge_release(&wild);
    knowledge_release(&read);
}

TEST(format_1_is_still_read)
{
    AUTO_FREE char *text = fixture();
    store(text);
    assert_true(starts_remote(heavy, WORLD_EPOCH + DAY, 1));
}

TEST(a_crash_keeps_what_was_learned_early)
{
    struct world world;
    world_open(&world, remembering);
    world_run(&world, heavy, 60);
    scheduler_free(world.scheduler);
    assert_true(starts_remote(heavy, world.clock, 1));
}

TEST(a_damaged_file_is_set_aside)
{
    static const char *const damaged[] = {"", "{\"format\":1,\"kern", "[]", "{\"format\":1}"};
    for (size_t i = 0; i < ARRAY_SIZE(damaged); i++) {
        store(damaged[i]);
        assert_false(starts_remote(heavy, WORLD_EPOCH, 1));
        AUTO_FREE char *aside = contents(PATH ".damaged");
        assert_string_equal(aside, damaged[i]);
        assert_true(starts_remote(heavy, WORLD_EPOCH + 10, 1));
    }
}

TEST(a_later_format_is_left_alone)
{
    store("{\"format\":2}");
    assert_false(starts_remote(heavy, WORLD_EPOCH, 100));
    AUTO_FREE char *text = contents(PATH);
    assert_string_equal(text, "{\"format\":2}");
}

TEST(a_full_disk_keeps_the_old_state)
{
    starts_remote(heavy, WORLD_EPOCH, 1);
    AUTO_FREE char *before = contents(PATH);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max}), 0);
    bool remote = starts_remote(heavy, WORLD_EPOCH + 10, 100);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    AUTO_FREE char *after = contents(PATH);
    assert_true(remote);
    assert_string_equal(after, before);
}

TEST(programs_that_overlap_keep_each_other_s_knowledge)
{
    struct world worlds[3];
    struct job job = heavy;
    for (size_t i = 0; i < ARRAY_SIZE(worlds); i++)
        world_open(&worlds[i], remembering);
    for (job.kernel = 0; job.kernel < ARRAY_SIZE(worlds); job.kernel++) {
        world_run(&worlds[job.kernel], job, 1);
        world_close(&worlds[job.kernel]);
    }
    for (job.kernel = 0; job.kernel < ARRAY_SIZE(worlds); job.kernel++)
        assert_true(starts_remote(job, WORLD_EPOCH + 10, 1));
}

TEST(the_kernels_that_ran_longest_ago_make_room)
{
    struct world world;
    world_open(&world, remembering);
    world.server_count = 0;
    struct job job = {.seconds = 1e-4};
    for (job.kernel = 1; job.kernel <= 300; job.kernel++) {
        for (job.work_items = 100; job.work_items < 100 << 20; job.work_items *= 2)
            world_run(&world, job, 1);
    }
    world_close(&world);
    struct knowledge knowledge = {0};
    assert_int_equal(state_load(PATH, &knowledge, world.clock, NULL), 0);
    assert_in_range(knowledge_count_instances(&knowledge), 4980, 5000);
    assert_null(knowledge_find_kernel(&knowledge, 50));
    assert_non_null(knowledge_find_kernel(&knowledge, 51));
    knowledge_release(&knowledge);
}

TEST(a_changed_byte_is_refused_whole_or_read_safely)
{
    AUTO_FREE char *text = fixture();
    uint64_t seed = 3;
    int refused = 0;
    for (int i = 0; i < 2000; i++) {
        AUTO_FREE char *changed = strdup(text);
        changed[random_below(&seed, strlen(text))] = "09e-.\",[]"[random_below(&seed, 9)];
        struct knowledge knowledge = {0};
        int result = state_format_parse(changed, strlen(text), &knowledge, WORLD_EPOCH + 60);
        refused += result < 0;
        assert_true(result == 0 || knowledge.kernel_count == 0);
        AUTO_FREE char *printed = state_format_print(&knowledge);
        assert_int_equal(state_format_parse(printed, strlen(printed), &knowledge, WORLD_EPOCH), 0);
        knowledge_release(&knowledge);
    }
    assert_in_range(refused, 1000, 1999);
}

int main(void)
{
    log_set_level(LOG_LEVEL_OFF);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_program_with_one_launch_gains_from_its_second_run, forget),
        cmocka_unit_test_setup(a_loop_that_was_long_last_time_moves_at_once, forget),
        cmocka_unit_test(wild_estimates_are_stored_so_that_they_can_be_read),
        cmocka_unit_test_setup(format_1_is_still_read, forget),
        cmocka_unit_test_setup(a_crash_keeps_what_was_learned_early, forget),
        cmocka_unit_test_setup(a_damaged_file_is_set_aside, forget),
        cmocka_unit_test_setup(a_later_format_is_left_alone, forget),
        cmocka_unit_test_setup(a_full_disk_keeps_the_old_state, forget),
        cmocka_unit_test_setup(programs_that_overlap_keep_each_other_s_knowledge, forget),
        cmocka_unit_test_setup(the_kernels_that_ran_longest_ago_make_room, forget),
        cmocka_unit_test(a_changed_byte_is_refused_whole_or_read_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
