#include "preload/opencl/source/export.h"
#include "preload/opencl/source/names.h"
#include "tests/source/recipes.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* `expected` lists the names in order, each with = if it needs its value and ? if it is optional,
 * and then ... if the list is incomplete. */
static void check(const char *options, const char *text, const char *expected)
{
    struct arena arena = {0};
    struct recipe *recipe = make(options, text);
    struct names names;
    assert_int_equal(names_find(recipe, &arena, &names), 0);
    char words[16][64], found[1024] = "", *end = found;
    size_t count = 0;
    for (const struct name *name = names.first; name; name = name->next)
        snprintf(words[count++], sizeof *words, "%s%s%s ", name->text, name->needs_value ? "=" : "",
                 name->is_optional ? "?" : "");
    qsort(words, count, sizeof *words, compare_texts);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, words[i]);
    stpcpy(end, names.is_incomplete ? "..." : "");
    assert_string_equal(found, expected);
    recipe_release(recipe);
    arena_clear(&arena);
}

TEST(conditions_name_what_they_depend_on)
{
    check(NULL, "#ifdef __x86_64__\n#elif defined amd || defined(nv) && level > 2\n#endif",
          "__x86_64__ amd level= nv ");
    check(NULL, "#define a b\n#define b (version + 1)\n#define unused other\n#if a\n#endif",
          "a= b= version= ");
    check(NULL, "#ifndef width\n#define width 1\n#endif", "width ");
    check("-Dmine=theirs -Ugone", "#if mine || gone || EOFFLOAD_WHERE || __LINE__\n#endif",
          "theirs= ");
}

TEST(code_names_only_what_could_be_a_vendors_constant)
{
    check(NULL,
          "#define OWN 1\n__kernel void k(__global float *p, int N) { barrier(CLK_LOCAL_MEM_FENCE);"
          " *p = sin(M_PI_F) + FLT_MAX + OWN + N + __OPENCL_VERSION__ + VENDOR_WIDTH; }",
          "VENDOR_WIDTH= __OPENCL_VERSION__= ");
    check("-Dmode=1", "#if mode == CLK_FILTER_LINEAR\n#endif", "CLK_FILTER_LINEAR ");
}

TEST(some_conditions_cannot_be_listed)
{
    check(NULL, "#if __has_builtin(x)\n#endif", "x= ...");
    check(NULL, "#define j(a) a##_\n#if j(v)\n#endif", "_= a= j= v= ...");
    check(NULL, "#define j(a) a##_\n#ifdef j\n#endif", "j ");
}

TEST(an_extension_that_only_adds_declarations_is_optional)
{
    check(NULL,
          "#if defined(cl_khr_fp16)\n#define has\n#endif\nkernel void a() {}\n"
          "#ifdef has\n#define two 2\nkernel void b() {\n#if 1\ntwo;\n#else\n#endif\n}\n#endif",
          "cl_khr_fp16? has ");
    static const char *const needed[] = {
        "#ifdef cl_x\ntypedef short t;\n#else\ntypedef int t;\n#endif",
        "#ifndef cl_x\nvoid f() {}\n#endif",
        "void f() {\n#ifdef cl_x\nreturn;\n#endif\n}",
        "#ifdef cl_x\nconstant\n#endif\nint a = 1;",
        "#define n 1\n#ifdef cl_x\n#undef n\n#define n 2\n#endif\nint f() { return n; }",
        "#ifdef cl_x\n#define f g\n#endif\nvoid k() { f(); }",
        "#if !defined(cl_x)\n#endif",
    };
    for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
        check(NULL, needed[i], "cl_x ");
}

static struct recipe *export_of(const char *options, const char *text, const char *prelude)
{
    struct recipe *recipe = make(options, text), *exported = recipe_export(recipe, prelude, " -x");
    assert_non_null(exported);
    recipe_release(recipe);
    return exported;
}

TEST(a_change_in_any_header_renames_them_all)
{
    put_file("outer.h", "#include \"inner.h\"\n");
    struct recipe *exported[3];
    for (size_t i = 0; i < ARRAY_SIZE(exported); i++) {
        put_file("inner.h", i == 2 ? "int b;" : "int a;");
        exported[i] = export_of(NULL, "#include \"outer.h\"\n", "");
        assert_non_null(strstr(exported[i]->text.bytes, exported[i]->headers[0].name));
        assert_non_null(strstr(exported[i]->headers[0].bytes, exported[i]->headers[1].name));
    }
    assert_string_equal(exported[0]->text.bytes, exported[1]->text.bytes);
    assert_string_not_equal(exported[0]->text.bytes, exported[2]->text.bytes);
    for (size_t i = 0; i < ARRAY_SIZE(exported); i++)
        recipe_release(exported[i]);
}

TEST(the_prelude_comes_first_and_keeps_line_numbers)
{
    put_file("first.h", "int a;");
    struct recipe *exported = export_of("-Werror -include first.h", "\xef\xbb\xbfint b;", "#pin\n");
    assert_non_null(strstr(exported->text.bytes, "#pin\n#endif\n#line 1\nint b;"));
    assert_non_null(strstr(exported->headers[0].bytes, "#pin\n#endif\n#line 1\nint a;"));
    assert_string_equal(strstr(exported->options, exported->headers[0].name) +
                            strlen(exported->headers[0].name),
                        " -x -w");
    recipe_release(exported);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conditions_name_what_they_depend_on),
        cmocka_unit_test(code_names_only_what_could_be_a_vendors_constant),
        cmocka_unit_test(some_conditions_cannot_be_listed),
        cmocka_unit_test(an_extension_that_only_adds_declarations_is_optional),
        cmocka_unit_test(a_change_in_any_header_renames_them_all),
        cmocka_unit_test(the_prelude_comes_first_and_keeps_line_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
