#include "common/text.h"
#include "preload/opencl/source/binary_cache.h"
#include "tests/source/recipes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define BINARY "binary", 6
#define ENTRY "eoffload/binaries/3ba2c2469f768a9d085718a48a8a6990"

/* Each test works in a new folder, which is also its cache. */
static int enter_new_cache(UNUSED void **state)
{
    char name[] = "XXXXXX";
    if (!mkdtemp(name) || chdir(name) < 0)
        return -1;
    AUTO_FREE char *folder = getcwd(NULL, 0);
    return setenv("XDG_CACHE_HOME", folder, 1);
}

static struct recipe *make_linked(void)
{
    put_file("a.h", "int a(void);");
    struct recipe_request request = request_for("-DX=1", "#include \"a.h\"\n");
    request.step = RECIPE_COMPILE;
    struct recipe *input = make_from(request), *linked;
    assert_int_equal(recipe_link("-cl-fast-relaxed-math", &input, 1, &linked), 0);
    recipe_release(input);
    return linked;
}

static void store_linked(void)
{
    struct recipe *linked = make_linked();
    assert_int_equal(binary_cache_store(BINARY, linked), 0);
    recipe_release(linked);
}

static void check_linked_is_found(void)
{
    struct recipe *found = binary_cache_find(BINARY), *expected = make_linked();
    assert_non_null(found);
    assert_true(found->id == expected->id);
    assert_string_equal(found->options, "-cl-fast-relaxed-math");
    assert_int_equal(found->inputs[0]->step, RECIPE_COMPILE);
    assert_string_equal(found->inputs[0]->headers[0].name, "eoffload0-a.h");
    assert_string_equal(found->inputs[0]->headers[0].bytes, "int a(void);");
    recipe_release(found);
    recipe_release(expected);
}

static void put_entry(const char *bytes, size_t size)
{
    assert_int_equal(file_make_directories("eoffload/binaries", 0700), 0);
    unlink(ENTRY);
    AUTO_CLOSE int fd = open(ENTRY, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(file_write_all(fd, bytes, size), 0);
}

TEST(a_stored_recipe_is_found_and_private)
{
    assert_null(binary_cache_find(BINARY));
    store_linked();
    check_linked_is_found();
    assert_null(binary_cache_find("binarY", 6));
    struct stat status;
    assert_int_equal(stat(ENTRY, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(chmod(ENTRY, 0666), 0);
    assert_null(binary_cache_find(BINARY));
}

TEST(version_1_is_still_read)
{
    AUTO_FREE char *path =
        text_format("%s/tests/source/binary-cache-1.bin", getenv("EOFFLOAD_TEST_ROOT"));
    AUTO_FREE char *bytes = NULL;
    size_t size;
    assert_int_equal(file_read(path, MIB, &bytes, &size), 0);
    put_entry(bytes, size);
    check_linked_is_found();
}

TEST(damage_is_noticed_and_mended)
{
    store_linked();
    AUTO_FREE char *bytes = NULL;
    size_t size;
    assert_int_equal(file_read(ENTRY, MIB, &bytes, &size), 0);
    for (size_t i = 0; i < size; i++) {
        put_entry(bytes, i);
        assert_null(binary_cache_find(BINARY));
        bytes[i] ^= 1;
        put_entry(bytes, size);
        assert_null(binary_cache_find(BINARY));
        bytes[i] ^= 1;
    }
    store_linked();
    check_linked_is_found();
}

static void put_old_file(const char *path, size_t size, time_t used)
{
    put_file(path, "");
    assert_int_equal(truncate(path, (off_t)size), 0);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{used, 0}, {used, 0}}, 0), 0);
}

TEST(the_longest_unused_go_first)
{
    put_old_file("eoffload/binaries/older", BINARY_CACHE_BYTES / 2, 1000);
    put_old_file("eoffload/binaries/newer", BINARY_CACHE_BYTES / 2, 2000);
    store_linked();
    assert_int_equal(access("eoffload/binaries/older", F_OK), -1);
    assert_int_equal(access("eoffload/binaries/newer", F_OK), 0);
    check_linked_is_found();
}

static bool store_and_find_often(const char *text)
{
    struct recipe *recipe = make(NULL, text);
    bool is_well = true;
    for (int i = 0; i < 20 && is_well; i++) {
        is_well = binary_cache_store(BINARY, recipe) == 0;
        struct recipe *found = binary_cache_find(BINARY);
        is_well &= found && strstr("first second", found->text.bytes);
        recipe_release(found);
    }
    recipe_release(recipe);
    return is_well;
}

TEST(programs_may_store_at_the_same_time)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!store_and_find_often("first"));
    assert_true(store_and_find_often("second"));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_stored_recipe_is_found_and_private, enter_new_cache),
        cmocka_unit_test_setup(version_1_is_still_read, enter_new_cache),
        cmocka_unit_test_setup(damage_is_noticed_and_mended, enter_new_cache),
        cmocka_unit_test_setup(the_longest_unused_go_first, enter_new_cache),
        cmocka_unit_test_setup(programs_may_store_at_the_same_time, enter_new_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
