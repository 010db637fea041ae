#include "common/text.h"
#include "tests/unit.h"

#include <errno.h>

TEST(numbers_are_taken_whole_or_not_at_all)
{
    uint64_t count;
    double number;
    assert_int_equal(text_parse_unsigned("18446744073709551615", &count), 0);
    assert_true(count == UINT64_MAX);
    assert_int_equal(text_parse_unsigned("18446744073709551616", &count), -ERANGE);
    assert_int_equal(text_parse_unsigned("-1", &count), -EINVAL);
    assert_int_equal(text_parse_unsigned("", &count), -EINVAL);
    assert_int_equal(text_parse_double("-2.5e1", &number), 0);
    assert_true(number == -25);
    assert_int_equal(text_parse_double("nan", &number), -EINVAL);
    assert_int_equal(text_parse_double("1e999", &number), -ERANGE);
}

TEST(sizes_take_units)
{
    uint64_t size;
    assert_int_equal(text_parse_bytes("256 MiB", &size), 0);
    assert_int_equal(size, 256 * MIB);
    assert_int_equal(text_parse_bytes("3k", &size), 0);
    assert_int_equal(size, 3072);
    assert_int_equal(text_parse_bytes("3 miles", &size), -EINVAL);
    assert_int_equal(text_parse_bytes("99999999999999G", &size), -ERANGE);
}

TEST(slips_get_a_suggestion)
{
    const char *const names[] = {"run", "report", "doctor", NULL};
    assert_string_equal(text_suggest(names, "rnu"), "run");
    assert_string_equal(text_suggest(names, "Repot"), "report");
    assert_null(text_suggest(names, "banana"));
}

TEST(text_loses_its_mark_and_keeps_its_bytes)
{
    char marked[] = "\xef\xbb\xbf"
                    "caf\xe9",
         wide[] = "\xff\xfe"
                  "a\0";
    size_t size = sizeof marked - 1;
    assert_int_equal(text_accept_file(marked, &size), 0);
    assert_string_equal(marked, "caf\xe9");
    assert_int_equal(size, 4);
    size = sizeof wide - 1;
    assert_int_equal(text_accept_file(wide, &size), -EILSEQ);
}

TEST(a_unit_in_brackets_is_part_of_a_name)
{
    assert_true(text_same_name("Duration (s)", "duration_s"));
    assert_true(text_same_name("duration[S]", "Duration (s)"));
    assert_false(text_same_name("Duration (ms)", "duration_s"));
    assert_false(text_same_name("Duration (s)", "duration"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_taken_whole_or_not_at_all),
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(slips_get_a_suggestion),
        cmocka_unit_test(text_loses_its_mark_and_keeps_its_bytes),
        cmocka_unit_test(a_unit_in_brackets_is_part_of_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
