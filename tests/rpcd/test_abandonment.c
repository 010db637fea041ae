#include "rpcd/listener/abandonment.h"
#include "tests/unit.h"

TEST(the_verdict_lapses_after_a_minute)
{
    const struct abandonment seen = {.in_a_row = 3, .latest_ms = 5000};
    assert_true(abandonment_shows_stuck(seen, 64999));
    assert_false(abandonment_shows_stuck(seen, 65000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_verdict_lapses_after_a_minute)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
