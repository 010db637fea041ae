#include "common/arena.h"
#include "tests/unit.h"

#include <stdalign.h>

TEST(pieces_are_zeroed_aligned_and_apart_also_after_a_reset)
{
    static const size_t sizes[] = {1, 0, 17, 5000, 100000, 3, 16384, 9};
    struct arena arena = {0};
    for (int round = 0; round < 2; round++) {
        uint8_t *pieces[ARRAY_SIZE(sizes)];
        for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
            pieces[i] = arena_allocate(&arena, sizes[i]);
            assert_non_null(pieces[i]);
            assert_int_equal((uintptr_t)pieces[i] % alignof(max_align_t), 0);
            for (size_t at = 0; at < sizes[i]; at++) {
                assert_int_equal(pieces[i][at], 0);
                pieces[i][at] = (uint8_t)(i + 1);
            }
        }
        for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
            for (size_t at = 0; at < sizes[i]; at++)
                assert_int_equal(pieces[i][at], i + 1);
        assert_true(arena.total > 120000);
        arena_reset(&arena);
        assert_int_equal(arena.total, 0);
    }
    assert_null(arena_allocate(&arena, SIZE_MAX));
    arena_clear(&arena);
    assert_null(arena.newest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_zeroed_aligned_and_apart_also_after_a_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
