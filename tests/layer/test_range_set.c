#include "common/random.h"
#include "preload/opencl/state/range_set.h"
#include "tests/unit.h"

#define SPAN 64

static struct range random_range(uint64_t *seed)
{
    size_t start = (size_t)random_below(seed, SPAN);
    return (struct range){start, start + (size_t)random_below(seed, MIN(SPAN - start, 12) + 1)};
}

TEST(agrees_with_a_bitmap)
{
    uint64_t seed = 1;
    struct range_set set = {0};
    bool model[SPAN] = {false};
    for (int step = 0; step < 20000; step++) {
        struct range range = random_range(&seed), probe = random_range(&seed);
        bool adding = random_below(&seed, 2);
        assert_int_equal(adding ? range_set_add(&set, range) : range_set_remove(&set, range), 0);
        memset(model + range.start, adding, range_size(range));

        size_t bytes = 0;
        for (size_t i = probe.start; i < probe.end; i++)
            bytes += model[i];
        assert_int_equal(range_set_bytes(&set, probe), bytes);
        assert_int_equal(range_set_overlaps(&set, probe), bytes > 0);
        for (size_t i = 0; i < set.count; i++)
            assert_true(set.ranges[i].start < set.ranges[i].end &&
                        (i == 0 || set.ranges[i - 1].end < set.ranges[i].start));
    }
    range_set_free(&set);
}

TEST(a_copy_replaces_what_was_there)
{
    struct range_set from = {0}, set = {0};
    assert_int_equal(range_set_add(&from, (struct range){2, 5}), 0);
    assert_int_equal(range_set_add(&set, (struct range){10, 20}), 0);
    assert_int_equal(range_set_copy(&set, &from), 0);
    assert_int_equal(range_set_bytes(&set, (struct range){0, SPAN}), 3);
    range_set_free(&from);
    range_set_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_bitmap),
        cmocka_unit_test(a_copy_replaces_what_was_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
