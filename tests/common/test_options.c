#include "common/options.h"
#include "tests/unit.h"

static struct values {
    bool json;
    const char *output;
    double seconds;
    char operands[64];
} values;

/* `line` has spaces between its words. */
static int parse(const char *line, bool runs_a_program)
{
    static char words[128];
    char *argv[16] = {"test"}, *rest = words;
    int argc = 1;
    snprintf(words, sizeof words, "%s", line);
    while ((argv[argc] = strsep(&rest, " ")))
        argc++;
    values = (struct values){0};
    const struct flag flags[] = {
        {"json", NULL, "", .is_set = &values.json},
        {"output", "FILE", "", .text = &values.output, .letter = 'o'},
        {"seconds", "S", "", .number = &values.seconds},
        {0},
    };
    const struct options options = {
        .command = "test", .flags = flags, .most_operands = -1, .runs_a_program = runs_a_program};
    int status = options_parse(&options, &argc, argv);
    char *end = values.operands;
    for (int i = 0; status == OPTIONS_GO_ON && argv[i]; i++)
        end += sprintf(end, "%s;", argv[i]);
    return status;
}

TEST(flags_and_operands_mix_until_two_dashes)
{
    assert_int_equal(parse("a --json - -o -x b -- --seconds -- c", false), OPTIONS_GO_ON);
    assert_true(values.json);
    assert_string_equal(values.output, "-x");
    assert_string_equal(values.operands, "a;-;b;--seconds;--;c;");
}

TEST(a_program_keeps_its_own_flags)
{
    assert_int_equal(parse("-o f ls --json -- x", true), OPTIONS_GO_ON);
    assert_false(values.json);
    assert_string_equal(values.operands, "ls;--json;--;x;");
}

TEST(a_value_may_be_joined_to_its_flag)
{
    static const char *const lines[] = {"--output=f", "-of", "-o=f", "--output f"};
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
        assert_int_equal(parse(lines[i], false), OPTIONS_GO_ON);
        assert_string_equal(values.output, "f");
    }
}

TEST(a_number_may_have_a_decimal_comma_unless_that_leaves_doubt)
{
    assert_int_equal(parse("--seconds 1,5", false), OPTIONS_GO_ON);
    assert_true(values.seconds == 1.5);
    assert_int_equal(parse("--seconds 1.500", false), OPTIONS_GO_ON);
    assert_true(values.seconds == 1.5);
    assert_int_equal(parse("--seconds 1,500", false), STATUS_WRONG_CALL);
}

TEST(faults_are_wrong_calls)
{
    static const char *const lines[] = {"--json=1", "--output", "-o", "-z", "--jsno", "--help=1"};
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
        assert_int_equal(parse(lines[i], false), STATUS_WRONG_CALL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_operands_mix_until_two_dashes),
        cmocka_unit_test(a_program_keeps_its_own_flags),
        cmocka_unit_test(a_value_may_be_joined_to_its_flag),
        cmocka_unit_test(a_number_may_have_a_decimal_comma_unless_that_leaves_doubt),
        cmocka_unit_test(faults_are_wrong_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
