#include "common/file.h"
#include "rpcd/listener/eviction.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#define FILE_BYTES (256 * KIB)
#define DAY_S 86400

static void put(const char *path, time_t written_days_ago, time_t read_days_ago)
{
    static char bytes[FILE_BYTES];
    AUTO_FREE char *folder = strndup(path, (size_t)(strrchr(path, '/') - path));
    assert_int_equal(file_make_directories(folder, 0700), 0);
    assert_int_equal(file_write_atomic(path, bytes, sizeof bytes, 0600), 0);
    const struct timespec times[] = {{time(NULL) - read_days_ago * DAY_S, 0},
                                     {time(NULL) - written_days_ago * DAY_S, 0}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Past the tick of the clock that stamped the files. */
static void let_them_age(void)
{
    usleep(25000);
}

TEST(what_was_used_longest_ago_goes_first)
{
    put("a/key/pocl/one/old", 90, 90);
    put("a/key/pocl/two/read-lately", 100, 1);
    put("a/other/pocl/older", 300, 300);
    put("a/other/pocl/new", 2, 2);
    let_them_age();
    assert_true(eviction_run("a", 5 * FILE_BYTES, 0) >= 4 * FILE_BYTES);
    assert_true(exists("a/other/pocl/older"));

    assert_in_range(eviction_run("a", 7 * FILE_BYTES / 2, 0), 2 * FILE_BYTES, 3 * FILE_BYTES - 1);
    assert_true(exists("a/key/pocl/two/read-lately") && exists("a/other/pocl/new"));
    assert_false(exists("a/key/pocl/one"));
}

TEST(a_build_in_progress_and_the_drivers_folders_stay)
{
    put("b/key/pocl/program/part", 0, 0);
    let_them_age();
    assert_true(eviction_run("b", 0, 600000) >= FILE_BYTES);
    assert_true(eviction_run("b", 0, 0) < FILE_BYTES);
    assert_true(exists("b/key/pocl"));
}

TEST(links_are_not_followed)
{
    put("outside/precious", 9, 9);
    put("c/key/pocl/file", 9, 9);
    assert_int_equal(symlink("../../../outside", "c/key/pocl/link"), 0);
    let_them_age();
    eviction_run("c", 0, 0);
    assert_true(exists("outside/precious"));
    assert_false(exists("c/key/pocl/file"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_used_longest_ago_goes_first),
        cmocka_unit_test(a_build_in_progress_and_the_drivers_folders_stay),
        cmocka_unit_test(links_are_not_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
