#include "common/random.h"
#include "common/text.h"
#include "tests/source/recipes.h"

#include <errno.h>
#include <sys/stat.h>

/* The program must include exactly one header, which holds `expected`. */
static void check_finds(const char *options, const char *text, const char *expected)
{
    struct recipe *recipe = make(options, text);
    if (recipe->header_count != 1)
        fail_msg("[%s] %s: %zu headers", options, text, recipe->header_count);
    assert_string_equal(recipe->headers[0].bytes, expected);
    AUTO_FREE char *line = text_format("#include \"%s\"", recipe->headers[0].name);
    assert_contains(recipe->text.bytes, line);
    recipe_release(recipe);
}

static void check_unchanged(const char *options, const char *text)
{
    struct recipe *recipe = make(options, text);
    assert_int_equal(recipe->header_count, 0);
    assert_string_equal(recipe->text.bytes, text);
    recipe_release(recipe);
}

static void check_refused(const char *text, int code, const char *cause)
{
    struct recipe_request request = request_for(NULL, text);
    struct recipe *recipe;
    struct error error;
    assert_int_equal(recipe_create(&request, &recipe, &error), code);
    assert_null(recipe);
    assert_contains(error.message, cause);
}

static int make_files(UNUSED void **state)
{
    put_file("here.h", "here");
    put_file("other.h", "other");
    put_file("inc/a.h", "a");
    put_file("inc/here.h", "hidden by the working folder");
    put_file("second/a.h", "second a");
    put_file("with space/a.h", "spaced");
    put_file("o'neil/a.h", "apostrophe");
    return 0;
}

TEST(text_without_includes_is_kept)
{
    check_unchanged(NULL, "");
    check_unchanged("-I inc", "kernel void k() {}\r\n");
    check_unchanged(NULL, "// #include \"here.h\"\n/*\n#include \"here.h\"\n*/");
    check_unchanged(NULL, "// joined \\\n#include \"here.h\"\nx = \"\\\n#include <here.h>\";");
}

TEST(folders_are_found_in_every_spelling)
{
    static const char *const spellings[] = {
        "-Iinc",
        "-I inc",
        "-I \"inc\"",
        "-I\"inc/\"",
        "\"-Iinc\"",
        "-I\t'inc'",
        "-isystem inc",
        "-iquote inc",
        "-I none -Iinc -Isecond",
        "-idirafter second -I inc",
        "--include-directory=inc",
    };
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        check_finds(spellings[i], "#include \"a.h\"", "a");
    check_finds("-I \"with space\"", "#include <a.h>", "spaced");
    check_finds("-Iwith\\ space", "#include <a.h>", "spaced");
    check_finds("-I o'neil -D C='x'", "#include <a.h>", "apostrophe");
    check_finds("-Iinc", "#include <here.h>", "here");
    check_unchanged("-iquote inc", "#include <a.h>");
}

TEST(other_options_pass_as_written)
{
    struct recipe *recipe = make(" -D A=\"x -I y\"  -I \"with space\" -w -Iinc -DB -I", "");
    assert_string_equal(recipe->options, "-D A=\"x -I y\" -w -DB");
    recipe_release(recipe);
}

TEST(the_includers_folder_comes_first_for_quotes_only)
{
    put_file("inc/outer.h", "#include \"here.h\"\n#include <here.h>\n");
    struct recipe *recipe = make(NULL, "#include \"inc/outer.h\"");
    assert_int_equal(recipe->header_count, 3);
    assert_string_equal(recipe->headers[0].bytes,
                        "#include \"eoffload1-here.h\"\n#include \"eoffload2-here.h\"\n");
    assert_string_equal(recipe->headers[1].bytes, "hidden by the working folder");
    assert_string_equal(recipe->headers[2].bytes, "here");
    recipe_release(recipe);
}

TEST(absolute_paths_leave_no_trace_in_the_id)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    AUTO_FREE char *text = text_format("#include \"%s/inc/a.h\"", folder);
    struct recipe *absolute = make(NULL, text), *relative = make("-Iinc", "#include <a.h>");
    struct recipe *changed = make("-Isecond", "#include <a.h>");
    assert_true(absolute->id == relative->id);
    assert_true(absolute->id != changed->id);
    recipe_release(absolute);
    recipe_release(relative);
    recipe_release(changed);
}

TEST(embedded_headers_come_before_files)
{
    struct recipe_text embedded[] = {
        {"lib/top.h", "#include \"../here.h\"", 20},
        {"./here.h", "embedded", 8},
        {"unused.h", "unused", 6},
    };
    struct recipe_request request = request_for(NULL, "#include <lib/top.h>\n#include \"here.h\"");
    request.embedded = embedded;
    request.embedded_count = ARRAY_SIZE(embedded);
    struct recipe *recipe = make_from(request);
    assert_int_equal(recipe->header_count, 2);
    assert_string_equal(recipe->headers[1].bytes, "embedded");
    recipe_release(recipe);
}

TEST(include_option_is_renamed_and_followed)
{
    put_file("inc/first.h", "#define NEXT \"other.h\"");
    struct recipe *recipe = make("-include first.h -Iinc -w", "#include NEXT");
    assert_string_equal(recipe->options, "-include eoffload0-first.h -w");
    assert_string_equal(recipe->text.bytes, "#include \"eoffload1-other.h\"");
    recipe_release(recipe);
}

TEST(files_as_people_save_them)
{
    check_finds(NULL, "\xef\xbb\xbf#include \"here.h\"\r\nx\r\n", "here");
    check_finds(NULL, "x\r#include \"here.h\"\rx", "here");
    check_finds(NULL, " /* a */ # /* b */ include /* c */ \"here.h\" // d", "here");
    check_finds(NULL, "#inc\\\r\nlude \"he\\ \nre.h\"", "here");
    check_finds(NULL, "x = \"/*\"; y = '\"';\n#error don't\n%:include \"here.h\"", "here");
}

TEST(line_numbers_are_kept)
{
    struct recipe *recipe = make(NULL, "1\n/* 2\r\n3 */ #include \\\n\"here.h\" /* 4\n5 */\n6");
    assert_string_equal(recipe->text.bytes,
                        "1\n#include \"eoffload0-here.h\" \\\n  \\\n  \\\n \n6");
    recipe_release(recipe);
}

TEST(one_file_by_many_paths_is_one_header)
{
    put_file("inc/cycle.h", "#pragma once\n#include \"cycle.h\"\n#include \"../inc/cycle.h\"");
    assert_int_equal(symlink("inc/cycle.h", "link.h"), 0);
    check_finds(NULL, "#include \"inc/cycle.h\"\n#include \"link.h\"",
                "#pragma once\n#include \"eoffload0-cycle.h\"\n#include \"eoffload0-cycle.h\"");
}

TEST(missing_headers_fail_only_where_reached)
{
    check_unchanged(NULL, "#ifdef X\n#include <opencl-c.h>\n#include UNDEFINED\n#endif");
    check_unchanged(NULL, "#include \"inc\"");
    struct recipe *recipe = make(NULL, "#include \"/no/such.h\"\n#include <../../such.h>");
    assert_string_equal(recipe->text.bytes,
                        "#error '/no/such.h' file not found\n#error '../../such.h' file not found");
    recipe_release(recipe);
}

TEST(macros_name_headers)
{
    static const char stringize[] = "#include M2S(INCLUDE_PATH/a.h)";
    check_finds("-D INCLUDE_PATH=./inc -D XM2S(x)=#x -D M2S(x)=XM2S(x)", stringize, "a");
    check_finds("-D INCLUDE_PATH=\"with space\" -D XM2S(x)=#x -D M2S(x)=XM2S(x)", stringize,
                "spaced");
    check_finds("-DH=\"here.h\"", "#include H", "here");
    check_finds("-DH=\\\"here.h\\\"", "#include H", "here");
    check_finds("-DH='\"here.h\"'", "#include H", "here");
    check_finds("-DH=<here.h>", "#include H", "here");
    check_finds(NULL,
                "#define S(x) #x\n#define T(x) S(x)\n#define CAT(a, b, c) a ## b##c\n"
                "#include T(CAT(he, , re).h)",
                "here");
    check_finds(NULL,
                "#define S(...) #__VA_ARGS__\n#define LAST(a, rest...) S(rest)\n#define F LAST\n"
                "#define here here\n#include F((1, 2), here.h)",
                "here");
}

TEST(each_use_of_a_macro_has_its_own_meaning)
{
    struct recipe *recipe = make(NULL, "#define H \"here.h\"\n#include H\n#undef H\n"
                                       "#define H \"other.h\"\n#include H");
    assert_string_equal(recipe->text.bytes,
                        "#define H \"here.h\"\n#include \"eoffload0-here.h\"\n#undef H\n"
                        "#define H \"other.h\"\n#include \"eoffload1-other.h\"");
    recipe_release(recipe);
}

#define EITHER(condition) \
    condition "\n#define H \"here.h\"\n#else\n#define H \"other.h\"\n#endif\n#include H"

TEST(conditions_are_decided_only_when_certain)
{
    check_finds("-DX", EITHER("#ifdef X"), "here");
    check_finds("-DX=0", EITHER("#if X"), "other");
    check_finds("-DX", EITHER("#if !defined(X)"), "other");
    check_finds("-DX -UX", EITHER("#if 0\n#elif defined X"), "other");
    check_finds("-DH=<other.h>", "#ifndef H\n#define H \"here.h\"\n#endif\n#include H", "other");
    check_finds(NULL, "#ifndef H\n#define H \"here.h\"\n#endif\n#include H", "here");
    check_refused(EITHER("#ifdef cl_khr_fp64"), -ENOTSUP, "\"#include H\" can stand for more");
    check_refused(EITHER("#if 1 && X"), -ENOTSUP, "more than one file");
}

TEST(a_header_that_is_a_template_cannot_be_rewritten)
{
    put_file("template.h", "#include H");
    check_refused("#define H \"here.h\"\n#include \"template.h\"\n#undef H\n"
                  "#define H \"other.h\"\n#include \"template.h\"",
                  -ENOTSUP, "more than one file");
}

TEST(has_include_gets_the_local_answer)
{
    struct recipe *recipe =
        make("-Iinc", "#if __has_include(<a.h>) && !__has_include(\"/none.h\")");
    assert_string_equal(
        recipe->text.bytes,
        "#if __has_include(\"eoffload0-a.h\") && !__has_include(\"eoffload-absent\")");
    recipe_release(recipe);
    check_refused("#if __has_include(H)", -ENOTSUP, "cannot be followed");
}

TEST(limits_are_enforced)
{
    assert_int_equal(mkfifo("pipe.h", 0600), 0);
    check_refused("#include \"pipe.h\"", -ENOTSUP, "\"pipe.h\" is not a regular file");
    put_file("huge.h", "");
    assert_int_equal(truncate("huge.h", 33 * MIB), 0);
    check_refused("#include \"huge.h\"", -E2BIG, "more than 32 MiB");
    check_refused("#define D(x) x x x x\n#include D(D(D(D(D(D(D(D(D(D(D(D(1))))))))))))", -ENOTSUP,
                  "too many macros");
    check_refused("#include_next <a.h>", -ENOTSUP, "order");

    for (int i = 0; i < 210; i++) {
        AUTO_FREE char *name = text_format("deep/%d.h", i);
        AUTO_FREE char *text = text_format("#include \"%d.h\"\n#include \"%d.h\"", i + 1, i + 1);
        put_file(name, text);
    }
    check_refused("#include \"deep/0.h\"", -E2BIG, "200 deep");
    check_refused("#include H\n#include \"deep/170.h\"", -E2BIG, "directives");
}

TEST(il_is_not_scanned_and_links_hold_their_inputs)
{
    struct recipe_request request = request_for(NULL, "#include \"here.h\"");
    request.is_il = true;
    struct recipe *inputs[] = {make_from(request), make(NULL, "b")}, *both, *one;
    assert_int_equal(inputs[0]->header_count, 0);
    assert_int_equal(recipe_link("-create-library", inputs, 2, &both), 0);
    assert_int_equal(recipe_link("-create-library", inputs, 1, &one), 0);
    recipe_release(inputs[0]);
    recipe_release(inputs[1]);
    assert_true(both->id != one->id);
    assert_string_equal(both->inputs[1]->text.bytes, "b");
    recipe_release(both);
    recipe_release(one);
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

TEST(any_text_keeps_its_line_count)
{
    static const char *const parts[] = {
        "\n#include ", "\n#define ", "\n#if ",    "\n#else",
        "\n#endif",    "\n#undef ",  "\n",        "\r\n",
        "\\\n",        "\\",         "A",         "B",
        "A(",          "(",          ")",         ",",
        "...",         "#",          "##",        " ",
        "\"",          "'",          "/*",        "*/",
        "//",          "\"here.h\"", "<other.h>", "__has_include(",
    };
    uint64_t seed = 1;
    size_t rewritten = 0;
    for (int round = 0; round < 4000; round++) {
        char text[1024], *end = text;
        for (int i = 0; i < 40; i++)
            end = stpcpy(end, parts[random_below(&seed, ARRAY_SIZE(parts))]);
        struct recipe_request request = request_for(text, text);
        struct recipe *recipe;
        int result = recipe_create(&request, &recipe, NULL);
        if (result == -ENOTSUP)
            continue;
        assert_int_equal(result, 0);
        assert_int_equal(count_lines(recipe->text.bytes), count_lines(text));
        rewritten += recipe->header_count > 0;
        recipe_release(recipe);
    }
    assert_true(rewritten > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_without_includes_is_kept),
        cmocka_unit_test(folders_are_found_in_every_spelling),
        cmocka_unit_test(other_options_pass_as_written),
        cmocka_unit_test(the_includers_folder_comes_first_for_quotes_only),
        cmocka_unit_test(absolute_paths_leave_no_trace_in_the_id),
        cmocka_unit_test(embedded_headers_come_before_files),
        cmocka_unit_test(include_option_is_renamed_and_followed),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(line_numbers_are_kept),
        cmocka_unit_test(one_file_by_many_paths_is_one_header),
        cmocka_unit_test(missing_headers_fail_only_where_reached),
        cmocka_unit_test(macros_name_headers),
        cmocka_unit_test(each_use_of_a_macro_has_its_own_meaning),
        cmocka_unit_test(conditions_are_decided_only_when_certain),
        cmocka_unit_test(a_header_that_is_a_template_cannot_be_rewritten),
        cmocka_unit_test(has_include_gets_the_local_answer),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(il_is_not_scanned_and_links_hold_their_inputs),
        cmocka_unit_test(any_text_keeps_its_line_count),
    };
    return cmocka_run_group_tests(tests, make_files, NULL);
}
