#include "hwctl/sense/call_slots.h"
#include "hwctl/sense/tracer_cost.h"
#include "predictor/energy/features.h"
#include "tests/unit.h"

#define STOP_S 20e-6 /* of the clock; half is the tracer's CPU time, and 8 us the program's */

static const struct tracer_probe probe = {.call = 0.5e-6, .stop_ratio = 0.8};

static void assert_slot_name(enum call_family family, bool is_32_bit, uint32_t number,
                             const char *expected)
{
    char name[48];
    call_slot_name(family, call_slot(is_32_bit, number), name, sizeof name);
    assert_string_equal(name, expected);
}

TEST(a_number_is_named_by_its_abi)
{
    assert_slot_name(CALL_FAMILY_X86, false, 20, "writev");
    assert_slot_name(CALL_FAMILY_X86, true, 20, "getpid");
    assert_slot_name(CALL_FAMILY_ARM, false, 63, "read");
    assert_slot_name(CALL_FAMILY_ARM, true, 192, "mmap2");
    assert_slot_name(CALL_FAMILY_ARM, true, 0xf0002, "cacheflush");
    assert_slot_name(CALL_FAMILY_X86, false, 1007, "syscall_1007");
    assert_slot_name(CALL_FAMILY_X86, false, 1008, "syscall_out_of_range");
    assert_slot_name(CALL_FAMILY_ARM, true, UINT32_MAX, "syscall_out_of_range");
}

TEST(every_call_of_arm64_has_a_group)
{
    for (uint32_t number = 0; number <= 450; number++) {
        char name[48];
        call_slot_name(CALL_FAMILY_ARM, call_slot(false, number), name, sizeof name);
        bool is_gone = strstr(name, "syscall_") || strstr("nfsservctl lookup_dcookie", name);
        if (energy_group_of(name) == ENERGY_UNKNOWN && !is_gone)
            fail_msg("%s has no group", name);
    }
}

static void add_leg(struct tracer_timeline *timeline, struct counter_usage *usage, double cpu,
                    double wait, double delay, bool in_call)
{
    double seconds = cpu + wait + delay + STOP_S;
    tracer_timeline_add_gap(timeline, seconds, !in_call, wait);
    tracer_timeline_add_leg(timeline, seconds, in_call);
    timeline->stops++;
    timeline->tracer_cpu += STOP_S / 2;
    usage->seconds += seconds;
    usage->user_seconds += in_call ? 0 : cpu;
    usage->system_seconds += 8e-6 + (in_call ? cpu : 0);
    usage->voluntary_switches++;
}

/* 0.1 s of computing, then 0.1 s in 50,000 quick calls; each hundredth is held up by `delay`. */
static struct counter_usage trace(double sleep, double delay, struct tracer_probe probed)
{
    struct tracer_timeline timeline = {.cpus = 2, .longest_sleep = sleep};
    struct counter_usage usage = {.voluntary_switches = sleep > 0};
    add_leg(&timeline, &usage, 0.1, 0, 0, false);
    add_leg(&timeline, &usage, 0, sleep, 0, true);
    for (int i = 0; i < 50000; i++) {
        add_leg(&timeline, &usage, 0.5e-6, 0, 0, false);
        add_leg(&timeline, &usage, 1.5e-6, 0, i % 100 == 0 ? delay : 0, true);
    }
    assert_true(usage.seconds > 2.2);
    tracer_cost_remove(&timeline, &probed, &usage);
    return usage;
}

TEST(the_tracers_share_is_removed)
{
    struct counter_usage usage = trace(0.5, 0, probe);
    assert_float_equal(usage.seconds, 0.7, 0.03);
    assert_float_equal((usage.user_seconds + usage.system_seconds), 0.2, 0.03);
    assert_int_equal(usage.voluntary_switches, 1);
}

TEST(queueing_for_a_cpu_is_not_taken_for_waiting)
{
    struct counter_usage usage = trace(0.5, 4e-3, probe);
    assert_float_equal(usage.seconds, 0.7, 0.04);
}

TEST(a_wrong_probe_does_bounded_harm)
{
    struct counter_usage low = trace(0, 0, (struct tracer_probe){probe.call, 0.1});
    struct counter_usage high = trace(0, 0, (struct tracer_probe){probe.call, 3});
    assert_true(low.system_seconds < 0.35);
    assert_true(high.system_seconds > 0.07);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_named_by_its_abi),
        cmocka_unit_test(every_call_of_arm64_has_a_group),
        cmocka_unit_test(the_tracers_share_is_removed),
        cmocka_unit_test(queueing_for_a_cpu_is_not_taken_for_waiting),
        cmocka_unit_test(a_wrong_probe_does_bounded_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
