#include "common/random.h"
#include "common/table.h"
#include "tests/unit.h"

#include <errno.h>

static const char *const columns[] = {"name", "run_time", NULL};

static struct table *parse(const char *text)
{
    struct table *table = NULL;
    struct error error;
    if (table_parse("t.csv", text, strlen(text), columns, &table, &error) < 0)
        fail_msg("%s", error.message);
    return table;
}

static int first_time(const char *text, double *value, struct error *error)
{
    struct table *table;
    int result = table_parse("t.csv", text, strlen(text), columns, &table, error);
    if (result < 0)
        return result;
    result = table_require_column(table, "run_time", error);
    if (result >= 0)
        result = table_number(table, 0, result, value, error);
    table_free(table);
    return result;
}

TEST(every_way_of_saving_reads_alike)
{
    static const char *const files[] = {
        "name,run_time\ncaf\xc3\xa9,1234.5\n",
        "\xef\xbb\xbfNAME;Run Time\r\ncaf\xc3\xa9;1234,5\r\n",
        "name\trun-time\rcaf\xc3\xa9\t1.234,5",
        "Times, by name\n\n,,\nname,run_time,\n\n caf\xc3\xa9 ,\"1,234.5\",\n,,\n# the end\n",
        "sep=|\nname|run_time\nname|run_time\ncaf\xc3\xa9|1 234,5\n",
        "  name    run_time\n  caf\xc3\xa9    1.2345E+3\n",
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        struct table *table = parse(files[i]);
        double value;
        assert_int_equal(table_row_count(table), 1);
        assert_int_equal(table_find_column(table, "run_time"), 1);
        assert_string_equal(table_text(table, 0, 0), "caf\xc3\xa9");
        assert_int_equal(table_number(table, 0, 1, &value, NULL), 0);
        assert_true(value == 1234.5);
        table_free(table);
    }
}

TEST(a_doubtful_mark_follows_the_other_numbers)
{
    static const struct {
        const char *file;
        double value;
    } cases[] = {
        {"name,run_time\na,1.125\n", 1.125},           {"name;run_time\na;1,125\n", 1.125},
        {"name;run_time\na;1.125\nb;0,5\n", 1125},     {"name\trun_time\na\t1,125\nb\t0.5\n", 1125},
        {"name\trun_time\tx\na\t1,125\t0,5\n", 1.125},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        double value = 0;
        assert_int_equal(first_time(cases[i].file, &value, NULL), 0);
        assert_true(value == cases[i].value);
    }
}

TEST(a_row_of_totals_is_no_data)
{
    struct table *totalled = parse("name,run_time\na,1.5\nb,2\nTotal,3.5\n");
    struct table *named = parse("name,run_time\na,1.5\nb,2\nsum,3\n");
    assert_int_equal(table_row_count(totalled), 2);
    assert_int_equal(table_row_count(named), 3);
    table_free(totalled);
    table_free(named);
}

TEST(a_first_row_of_totals_is_known_by_label_and_numbers)
{
    struct table *totalled = parse("name,run_time\nTotal,7.5\na,1.5\nb,2\nc,4\n");
    struct table *named = parse("name,run_time\nsum,3\na,1.5\nb,2\nc,4\n");
    assert_int_equal(table_row_count(totalled), 3);
    assert_string_equal(table_text(totalled, 0, 0), "a");
    assert_int_equal(table_row_line(totalled, 2), 5);
    assert_int_equal(table_row_count(named), 4);
    table_free(totalled);
    table_free(named);
}

TEST(summaries_are_known_by_their_numbers)
{
    static const struct {
        const char *foot;
        size_t rows;
    } cases[] = {
        {"Yhteensa,36.9,950\n", 3},
        {",36.9,950\n", 3},
        {"\xc3\x98,12.3,317\n", 3},
        {"all,36.9,316.7\n", 3},
        {"Total,36.9,950\nAverage,12.3,316.67\nStd dev,7.3,300\n", 3},
        {"Max,20.1,650\nMean:,12.3,\n", 3},
        {"d,12.3,400\n", 4},
        {"max,30,400\n", 4},
        {"d,36.9,950\ne,5,5\n", 5},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char text[200];
        snprintf(text, sizeof text, "name,run_time,calls\na,5.6,100\nb,11.2,650\nc,20.1,200\n%s",
                 cases[i].foot);
        struct table *table = parse(text);
        if (table_row_count(table) != cases[i].rows)
            fail_msg("%zu rows with %s", table_row_count(table), cases[i].foot);
        table_free(table);
    }
    struct table *alike = parse("name,run_time,calls\na,5,9\nb,5,8\nc,5,10\nd,5,9\n");
    assert_int_equal(table_row_count(alike), 4);
    table_free(alike);
}

TEST(windows_bytes_stay_in_labels_and_group_digits)
{
    struct table *table = parse("name;run_time\ncaf\xe9;1\xa0"
                                "234,5\n");
    double value = 0;
    assert_string_equal(table_text(table, 0, 0), "caf\xe9");
    assert_int_equal(table_number(table, 0, 1, &value, NULL), 0);
    assert_true(value == 1234.5);
    table_free(table);
}

TEST(faults_name_their_place)
{
    static const char *const cases[][2] = {
        {"T\r\n\r\nname,run_time\r\n\r\na,x\r\n",
         "t.csv, line 5, column 2 (run_time): \"x\" is not"},
        {"name,run_time,\"a\nb\"\na\n", "line 3, column 2 (run_time): \"\" is not a number"},
        {"name,run_time\na,nan\n", "is not a number"},
        {"name\trun_time\na\t1,125\n", "may group thousands"},
        {"name,run_time\na,1,5\n", "line 2, column 3: the header has only 2"},
        {"name,run_time\na,1\n\"b,2\nc,3\n", "line 3: a quote is never closed"},
        {"\nname,other\na,1\n", "line 2: the header has no column \"run_time\""},
        {"name,run_time,Run Time\na,1,2\n", "columns 2 and 3 are both"},
        {"1,2\n", "a header with the column \"name\""},
        {" \n", "t.csv is empty"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        double value;
        assert_true(first_time(cases[i][0], &value, &error) < 0);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(limits_are_stated)
{
    char wide[2 * TABLE_MOST_COLUMNS + 16], *end = stpcpy(wide, "name");
    for (int i = 0; i < TABLE_MOST_COLUMNS; i++)
        end = stpcpy(end, ",x");
    struct table *table;
    struct error error;
    assert_int_equal(table_parse("t", wide, strlen(wide), columns, &table, &error), -E2BIG);
    assert_contains(error.message, "4096 columns");
    assert_int_equal(table_parse("t", "PK\3\4\0", 5, columns, &table, &error), -EILSEQ);
    assert_contains(error.message, "not text");
}

TEST(written_text_is_no_formula_and_reads_back)
{
    static const char alphabet[] = "ab=+-@'\",;|# \n";
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        char text[10] = {0};
        size_t length = 1 + random_below(&seed, 7);
        for (size_t i = 0; i < length; i++)
            text[i] = alphabet[random_below(&seed, sizeof alphabet - (i == 0 ? 3 : 1))];
        text[length] = 'z';

        AUTO_FREE char *file = NULL;
        size_t size;
        FILE *stream = open_memstream(&file, &size);
        long start = fprintf(stream, "name,run_time\n");
        table_write_text(stream, text);
        fputs(",1\n", stream);
        fclose(stream);
        assert_null(strchr("=+-@", file[start + (file[start] == '"')]));
        struct table *table = parse(file);
        assert_string_equal(table_text(table, 0, 0), text);
        table_free(table);
    }
}

TEST(a_counts_doubtful_mark_groups_thousands)
{
    static const char *const files[] = {"name;run_time\na;4.000\n", "name,run_time\na,\"4,000\"\n",
                                        "name,run_time\na,4000.0\n"};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        struct table *table = parse(files[i]);
        double count = 0;
        assert_int_equal(table_count(table, 0, 1, &count, NULL), 0);
        assert_true(count == 4000);
        table_free(table);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_reads_alike),
        cmocka_unit_test(a_doubtful_mark_follows_the_other_numbers),
        cmocka_unit_test(a_counts_doubtful_mark_groups_thousands),
        cmocka_unit_test(a_row_of_totals_is_no_data),
        cmocka_unit_test(a_first_row_of_totals_is_known_by_label_and_numbers),
        cmocka_unit_test(summaries_are_known_by_their_numbers),
        cmocka_unit_test(windows_bytes_stay_in_labels_and_group_digits),
        cmocka_unit_test(faults_name_their_place),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(written_text_is_no_formula_and_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
