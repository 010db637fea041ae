#include "common/file.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <sys/stat.h>

static void expect_contents(const char *path, const char *expected)
{
    AUTO_FREE char *text = NULL;
    assert_int_equal(file_read(path, KIB, &text, NULL), 0);
    assert_string_equal(text, expected);
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

TEST(replacing_keeps_a_link_and_a_private_mode)
{
    assert_int_equal(file_write_atomic("target", "old", 3, 0600), 0);
    assert_int_equal(symlink("target", "link"), 0);
    assert_int_equal(file_write_atomic("link", "new", 3, 0666), 0);
    expect_contents("target", "new");
    struct stat status = {0};
    assert_true(is_link("link") && stat("target", &status) == 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(redirected_output_is_written_to_and_not_replaced)
{
    assert_int_equal(file_append("log", "earlier ", 8), 0);
    assert_int_equal(symlink("/proc/self/fd/1", "stdout"), 0);
    AUTO_CLOSE int saved = dup(STDOUT_FILENO);
    AUTO_CLOSE int log = open("log", O_WRONLY | O_APPEND);
    dup2(log, STDOUT_FILENO);
    int result = file_write_atomic("stdout", "page", 4, 0666);
    dup2(saved, STDOUT_FILENO);
    assert_true(result == 0 && is_link("stdout"));
    expect_contents("log", "earlier page");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replacing_keeps_a_link_and_a_private_mode),
        cmocka_unit_test(redirected_output_is_written_to_and_not_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
