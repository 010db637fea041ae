#include "preload/opencl/source/spirv.h"
#include "tests/source/recipes.h"
#include "tests/source/shift_il.h"

#include "common/random.h"

#include <errno.h>

#define IL(words) (&(struct recipe_text){.bytes = (char *)(words), .size = sizeof(words)})

TEST(constants_become_defaults)
{
    uint32_t words[] = SHIFT_IL(5, false);
    assert_int_equal(spirv_specialize(IL(words), EXTRA_ID, 4, &(int32_t){-9}), 0);
    assert_int_equal(spirv_specialize(IL(words), TWICE_ID, 1, &(uint8_t){200}), 0);
    assert_memory_equal(words, ((uint32_t[])SHIFT_IL((uint32_t)-9, true)), sizeof words);
    assert_int_equal(spirv_specialize(IL(words), TWICE_ID, 1, &(uint8_t){0}), 0);
    assert_memory_equal(words, ((uint32_t[])SHIFT_IL((uint32_t)-9, false)), sizeof words);
}

TEST(a_wrong_id_or_size_changes_nothing)
{
    uint32_t words[] = SHIFT_IL(5, false);
    assert_int_equal(spirv_specialize(IL(words), 28, 4, "abc"), -ENOENT); /* a built-in's number */
    assert_int_equal(spirv_specialize(IL(words), EXTRA_ID, 2, "abc"), -EINVAL);
    assert_int_equal(spirv_specialize(IL(words), EXTRA_ID, 4, NULL), -EINVAL);
    assert_int_equal(spirv_specialize(IL(words), TWICE_ID, 4, "abc"), -EINVAL);
    assert_memory_equal(words, ((uint32_t[])SHIFT_IL(5, false)), sizeof words);
}

/* A char with the id 0, and a double with the id 1. */
#define WIDTHS(narrow, low, high)                                                          \
    {                                                                                      \
        SPIRV_HEADER(5), OP(71, 3, 1, 0), OP(71, 4, 1, 1), OP(21, 1, 8, 0), OP(22, 2, 64), \
            OP(50, 1, 3, narrow), OP(50, 2, 4, low, high)                                  \
    }

TEST(values_of_other_widths)
{
    uint32_t words[] = WIDTHS(1, 2, 3);
    assert_int_equal(spirv_specialize(IL(words), 0, 1, &(int8_t){-1}), 0);
    assert_int_equal(spirv_specialize(IL(words), 1, 8, &(double){1.5}), 0);
    assert_memory_equal(words, ((uint32_t[])WIDTHS(0xff, 0, 0x3ff80000)), sizeof words);
}

static bool may_print(const struct recipe_text *il)
{
    struct recipe *recipe = make_from((struct recipe_request){.is_il = true, .text = *il});
    bool found = recipe_may_print(recipe);
    recipe_release(recipe);
    return found;
}

TEST(printf_is_found_though_it_has_no_name)
{
    const uint32_t quiet[] = SHIFT_IL(5, false);
    const uint32_t loud[] = {SPIRV_HEADER(5), OP(12, 1, 2, 3, 184, 4)};
    assert_false(may_print(IL(quiet)));
    assert_true(may_print(IL(loud)));
}

TEST(a_damaged_module_is_survived)
{
    const uint32_t whole[] = SHIFT_IL(5, false);
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint32_t before[ARRAY_SIZE(whole)], after[ARRAY_SIZE(whole)];
        memcpy(before, whole, sizeof whole);
        for (int i = 0; i < 3; i++)
            before[random_below(&seed, ARRAY_SIZE(whole))] ^= 1U << random_below(&seed, 20);
        memcpy(after, before, sizeof before);
        int result = spirv_specialize(IL(after), EXTRA_ID, 4, &(int32_t){-1});
        size_t changed = 0;
        for (size_t i = 0; i < ARRAY_SIZE(whole); i++)
            changed += before[i] != after[i];
        assert_true(changed > 0 || result < 0);
        assert_true(changed <= 1 || result == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_become_defaults),
        cmocka_unit_test(a_wrong_id_or_size_changes_nothing),
        cmocka_unit_test(values_of_other_widths),
        cmocka_unit_test(printf_is_found_though_it_has_no_name),
        cmocka_unit_test(a_damaged_module_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
