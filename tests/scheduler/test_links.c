#include "predictor/offload/links.h"
#include "tests/scheduler/world.h"
#include "tests/unit.h"

#include <math.h>

TEST(a_direction_that_is_not_measured_follows_a_big_change)
{
    struct link_belief link = {0};
    struct scheduler_server server = {1, LAN_ROUND_TRIP, 1e6, 1e6, 1, .down_serial = 1};
    link_belief_refresh(&link, &server, WORLD_EPOCH);
    server.down_rate = 6e6;
    server.down_serial++;
    link_belief_refresh(&link, &server, WORLD_EPOCH + 1);
    assert_near(link.up_rate, 6e6, 1);
}

TEST(a_rate_from_before_a_fall_is_not_believed_again)
{
    struct link_belief link = {0};
    struct scheduler_server server = {1,   LAN_ROUND_TRIP, 6e6,
                                      6e6, .up_serial = 1, .down_serial = 2};
    link_belief_refresh(&link, &server, 10);
    link_belief_observe(&link, 1e6, 1e6, 2, 12);

    server.down_rate = 0.5e6;
    server.down_serial++;
    link_belief_refresh(&link, &server, 13);
    assert_near(link_belief_up_seconds(&link, 1e6), 2, 1e-3);
    assert_near(link_belief_down_seconds(&link, 1e6), 2, 1e-3);
}

TEST(a_direction_that_is_not_measured_does_not_drift)
{
    for (int slowness = -1; slowness <= 1; slowness += 2) {
        struct link_belief link = {0};
        struct scheduler_server server = {1, LAN_ROUND_TRIP, 1e6, 1e6, .down_serial = 1};
        for (int round = 0; round < 100; round++) {
            link_belief_observe(&link, 1e6, 0, exp2(slowness), round);
            server.up_serial++;
            link_belief_refresh(&link, &server, round);
        }
        assert_near(link_belief_down_seconds(&link, 1e6), 1, 1e-3);
    }
}

TEST(a_fast_and_unsteady_link_is_not_flooded_with_probes)
{
    struct link_belief link = {0};
    struct scheduler_server server = {.id = 1};
    double bytes = 0;
    for (int step = 0; step < 10000; step++) {
        double now = WORLD_EPOCH + step * 1e-3;
        size_t probe = link_belief_take_probe(&link, 0.3e-3, 1, now);
        if (probe == 0)
            continue;
        bytes += (double)probe;
        server.up_serial = ++server.down_serial;
        server.up_rate = server.down_rate = server.up_serial % 2 ? 50e6 : 120e6;
        link_belief_refresh(&link, &server, now);
    }
    assert_in_range(bytes, 5e6, 12e6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_direction_that_is_not_measured_follows_a_big_change),
        cmocka_unit_test(a_rate_from_before_a_fall_is_not_believed_again),
        cmocka_unit_test(a_direction_that_is_not_measured_does_not_drift),
        cmocka_unit_test(a_fast_and_unsteady_link_is_not_flooded_with_probes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
