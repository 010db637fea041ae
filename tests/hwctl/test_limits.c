/* limits.c against a simulated kernel and clock, which can try orders of events by the thousand. */
#include "common/clock.h"
#include "common/random.h"
#include "hwctl/daemon/limits.h"
#include "hwctl/sysfs.h"
#include "tests/unit.h"

#include <errno.h>

#define BOTTOM 200
#define TOP 1000
#define STEP 100
#define DELAY_NS (20 * NS_PER_MS)
#define MOST_WRITES 1024

static struct kernel {
    uint64_t seed;
    uint64_t now_ns;
    uint64_t stall_ns; /* the longest that a file operation may take */
    bool strict;
    uint32_t cap;
    struct range requested, applied;
    struct write {
        uint64_t due_ns;
        enum side side;
        uint32_t khz;
    } writes[MOST_WRITES];
    size_t written, done;
} kernel;

int clock_gettime(UNUSED clockid_t __clock_id, struct timespec *__tp)
{
    *__tp = clock_timespec(kernel.now_ns);
    return 0;
}

int nanosleep(const struct timespec *__requested_time, UNUSED struct timespec *__remaining)
{
    kernel.now_ns += (uint64_t)__requested_time->tv_nsec;
    return 0;
}

static struct range in_force(void)
{
    kernel.now_ns += random_below(&kernel.seed, kernel.stall_ns);
    for (; kernel.done < kernel.written && kernel.writes[kernel.done].due_ns <= kernel.now_ns;
         kernel.done++)
        kernel.applied.khz[kernel.writes[kernel.done].side] = kernel.writes[kernel.done].khz;
    uint32_t most = MIN(kernel.applied.khz[SIDE_MAX], kernel.cap);
    return (struct range){{MIN(kernel.applied.khz[SIDE_MIN], most), most}};
}

static enum side side_of(const char *name)
{
    return strcmp(name, "scaling_min_freq") == 0 ? SIDE_MIN : SIDE_MAX;
}

int sysfs_read_u32(UNUSED const char *folder, const char *name, uint32_t *value)
{
    *value = in_force().khz[side_of(name)];
    return 0;
}

int sysfs_write_u32(UNUSED const char *folder, const char *name, uint32_t value)
{
    struct range proposed = in_force();
    proposed.khz[side_of(name)] = value;
    if (kernel.strict && proposed.khz[SIDE_MIN] > proposed.khz[SIDE_MAX])
        return -EINVAL;
    assert_true(kernel.written < MOST_WRITES);
    kernel.writes[kernel.written++] =
        (struct write){kernel.now_ns + DELAY_NS, side_of(name), value};
    kernel.requested.khz[side_of(name)] = value;
    return 0;
}

static uint32_t any_step(void)
{
    return BOTTOM + STEP * (uint32_t)random_below(&kernel.seed, (TOP - BOTTOM) / STEP + 1);
}

static struct limits boot(uint64_t seed)
{
    const struct range whole = {{BOTTOM, TOP}};
    kernel = (struct kernel){.seed = seed,
                             .now_ns = NS_PER_S,
                             .stall_ns = NS_PER_US << (seed % 16),
                             .strict = seed / 16 % 2,
                             .cap = TOP,
                             .requested = whole,
                             .applied = whole};
    return (struct limits){.hardware = whole, .sides = {{.request = BOTTOM}, {.request = TOP}}};
}

static bool sees_another_writer(struct limits *limits)
{
    struct range reading;
    bool foreign[SIDE_COUNT];
    assert_int_equal(limits_read(limits, &reading), 0);
    assert_int_equal(limits_observe(limits, reading, foreign), 0);
    return foreign[SIDE_MIN] || foreign[SIDE_MAX];
}

TEST(caps_and_late_writes_are_never_taken_for_another_writer)
{
    for (uint64_t seed = 0; seed < 4000; seed++) {
        struct limits limits = boot(seed);
        for (int round = 0; round < 20; round++) {
            if (random_below(&kernel.seed, 4) == 0) {
                kernel.now_ns += DELAY_NS;
                kernel.cap = any_step();
            }
            if (sees_another_writer(&limits))
                fail_msg("seed %u, round %d", (unsigned)seed, round);
            uint32_t most = any_step(), least = seed % 3 ? most : any_step();
            assert_int_equal(limits_write(&limits, (struct range){{least, most}}), 0);
            assert_int_equal(kernel.requested.khz[SIDE_MAX], most);
        }
    }
}

TEST(another_writer_is_seen_and_keeps_its_limit)
{
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct limits limits = boot(seed);
        uint32_t ours = any_step(), theirs = any_step();
        assert_int_equal(limits_write(&limits, (struct range){{BOTTOM, ours}}), 0);
        kernel.now_ns += DELAY_NS;
        assert_false(sees_another_writer(&limits));
        assert_int_equal(sysfs_write_u32("", "scaling_max_freq", theirs), 0);
        kernel.now_ns += DELAY_NS;
        assert_int_equal(sees_another_writer(&limits), theirs != ours);
        assert_int_equal(kernel.requested.khz[SIDE_MIN], BOTTOM);
        assert_int_equal(kernel.requested.khz[SIDE_MAX], theirs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caps_and_late_writes_are_never_taken_for_another_writer),
        cmocka_unit_test(another_writer_is_seen_and_keeps_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
