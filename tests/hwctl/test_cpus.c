#include "common/random.h"
#include "hwctl/cpus.h"
#include "tests/unit.h"

#include <errno.h>

static void expect_list(const char *text, const char *expected)
{
    cpu_set_t set;
    struct cpus_text buffer;
    assert_int_equal(cpus_parse(text, &set), 0);
    assert_string_equal(cpus_format(&set, &buffer), expected);
}

TEST(reads_both_of_the_kernels_styles)
{
    expect_list("0-3,8,10-11\n", "0-3,8,10-11");
    expect_list("4 5 6 7 \n", "4-7");
    expect_list("1023,0\r\n", "0,1023");
    expect_list("\n", "");
}

TEST(refuses_other_text)
{
    static const char *const texts[] = {"3-1", "1-", "-1", "1-2-3", "0x3", "all"};
    cpu_set_t set;
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        assert_int_equal(cpus_parse(texts[i], &set), -EINVAL);
    assert_int_equal(cpus_parse("0-1024", &set), -ERANGE);
}

TEST(any_set_survives_being_written_and_read)
{
    uint64_t seed = 1;
    for (uint64_t percent = 0; percent <= 100; percent++) {
        cpu_set_t set, copy;
        CPU_ZERO(&set);
        for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
            if (random_below(&seed, 100) < percent)
                CPU_SET(cpu, &set);
        }
        struct cpus_text buffer;
        assert_int_equal(cpus_parse(cpus_format(&set, &buffer), &copy), 0);
        assert_true(CPU_EQUAL(&set, &copy));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_both_of_the_kernels_styles),
        cmocka_unit_test(refuses_other_text),
        cmocka_unit_test(any_set_survives_being_written_and_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
