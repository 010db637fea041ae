#include "hwctl/daemon/limits.h"

#include "common/clock.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <string.h>

#define GLANCE_NS (5 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (50 * NS_PER_US)
#define LONGEST_PAUSE_NS (10 * NS_PER_MS)

/* The kernel's own default request, FREQ_QOS_MAX_DEFAULT_VALUE. */
#define NO_LIMIT_KHZ INT32_MAX

const char *const limit_file_names[SIDE_COUNT] = {"scaling_min_freq", "scaling_max_freq"};

static enum side opposite(enum side side)
{
    return side == SIDE_MIN ? SIDE_MAX : SIDE_MIN;
}

/* Whether `a` leaves the governor more room than `b` does. */
static bool looser(enum side side, uint32_t a, uint32_t b)
{
    return side == SIDE_MAX ? a > b : a < b;
}

struct wait {
    uint64_t deadline_ns;
    uint64_t pause_ns;
    bool over;
};

/* Sleeps a little longer each time. It allows one last try after the deadline, as we may have been
 * off the CPU for most of the wait. */
static bool wait_more(struct wait *wait)
{
    if (wait->over)
        return false;
    wait->over = clock_now_ns() >= wait->deadline_ns;
    wait->pause_ns = MIN(MAX(wait->pause_ns * 2, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
    struct timespec pause = clock_timespec(wait->over ? 0 : wait->pause_ns);
    nanosleep(&pause, NULL);
    return true;
}

static int read_side(const struct limits *limits, enum side side, uint32_t *khz)
{
    return sysfs_read_u32(limits->folder, limit_file_names[side], khz);
}

/* Not to be called between a read and its judgement: the read may be from before the deadline. */
static void forget_if_settled(struct limit *limit)
{
    if (clock_now_ns() >= limit->settled_ns) {
        limit->earlier_count = 0;
        limit->overflowed = false;
    }
}

int limits_read(struct limits *limits, struct range *reading)
{
    forget_if_settled(&limits->sides[SIDE_MIN]);
    forget_if_settled(&limits->sides[SIDE_MAX]);
    int result = read_side(limits, SIDE_MIN, &reading->khz[SIDE_MIN]);
    return result < 0 ? result : read_side(limits, SIDE_MAX, &reading->khz[SIDE_MAX]);
}

struct range limits_requested(const struct limits *limits)
{
    return (struct range){{limits->sides[SIDE_MIN].request, limits->sides[SIDE_MAX].request}};
}

void limits_assume(struct limits *limits, struct range reading)
{
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++)
        limits->sides[side] = (struct limit){.request = reading.khz[side], .unsure = true};
}

/* Returns the place of the oldest replaced request of this value, or else their count. */
static size_t find_earlier(const struct limit *limit, uint32_t khz)
{
    size_t place = 0;
    while (place < limit->earlier_count && limit->earlier[place] != khz)
        place++;
    return place;
}

static bool was_requested(const struct limit *limit, uint32_t khz)
{
    return find_earlier(limit, khz) < limit->earlier_count;
}

/* Requests are applied in order, so those before the one that shows will not be seen again. But
 * `khz` may also be a cap over a higher request, and then a lower one after that is yet to show. */
static void note_reading(struct limit *limit, uint32_t khz)
{
    size_t place = find_earlier(limit, khz);
    if (place == limit->earlier_count && khz != limit->request)
        return;
    size_t higher = 0;
    while (higher < place && limit->earlier[higher] < khz)
        higher++;
    for (size_t i = higher; i < place; i++) {
        if (limit->earlier[i] < khz)
            place = higher;
    }
    limit->earlier_count -= place;
    memmove(limit->earlier, limit->earlier + place, limit->earlier_count * sizeof khz);
}

static void note_request(struct limit *limit, uint32_t khz)
{
    forget_if_settled(limit);
    if (limit->earlier_count < MOST_EARLIER_REQUESTS)
        limit->earlier[limit->earlier_count++] = limit->request;
    else
        limit->overflowed = true;
    limit->request = khz;
    limit->unsure = false;
    limit->settled_ns = clock_now_ns() + LIMITS_PATIENCE_NS;
}

bool limits_in_flight(struct limits *limits)
{
    bool in_flight = false;
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        forget_if_settled(&limits->sides[side]);
        in_flight |= limits->sides[side].earlier_count > 0 || limits->sides[side].overflowed;
    }
    return in_flight;
}

/*
 * Kernels before 5.4 refuse a limit that crosses the other one in force. If that one is only late,
 * this waits for it. If it is the kernel's bound, `*khz` gives way. Returns whether to try again.
 */
static bool resolve_crossing(const struct limits *limits, enum side side, uint32_t *khz,
                             struct wait *wait)
{
    const struct limit *other = &limits->sides[opposite(side)];
    uint32_t seen;
    if (read_side(limits, opposite(side), &seen) < 0)
        return false;
    bool crosses = looser(side, seen, *khz);
    bool may_be_late =
        side == SIDE_MIN ? other->overflowed || was_requested(other, seen) : seen != other->bound;
    if ((!crosses || may_be_late) && wait_more(wait))
        return true;
    if (crosses)
        *khz = seen;
    return crosses;
}

static int write_side(struct limits *limits, enum side side, uint32_t khz)
{
    struct limit *limit = &limits->sides[side];
    if (khz == limit->request && !limit->unsure)
        return 0;
    struct wait wait = {.deadline_ns = limits->sides[opposite(side)].settled_ns};
    int result;
    do
        result = sysfs_write_u32(limits->folder, limit_file_names[side], khz);
    while (result == -EINVAL && resolve_crossing(limits, side, &khz, &wait));
    if (result < 0)
        return result;
    note_request(limit, khz);
    uint32_t reading;
    if (read_side(limits, side, &reading) == 0)
        note_reading(limit, reading);
    return 0;
}

int limits_write(struct limits *limits, struct range range)
{
    range.khz[SIDE_MIN] = MIN(range.khz[SIDE_MIN], range.khz[SIDE_MAX]);
    bool raising = range.khz[SIDE_MAX] > limits->sides[SIDE_MAX].request;
    enum side first = raising ? SIDE_MAX : SIDE_MIN, second = opposite(first);
    int result = write_side(limits, first, range.khz[first]);
    return result < 0 ? result : write_side(limits, second, range.khz[second]);
}

int limits_lift(struct limits *limits)
{
    if (limits->is_plain_file)
        return 0;
    const char *name = limit_file_names[SIDE_MAX];
    uint32_t reading = 0;
    /* A driver that refuses this keeps the hardware's maximum, which is as good as it has. */
    if (sysfs_write_u32(limits->folder, name, NO_LIMIT_KHZ) == 0)
        read_side(limits, SIDE_MAX, &reading);
    limits->is_plain_file = reading == NO_LIMIT_KHZ;
    return limits->is_plain_file
               ? sysfs_write_u32(limits->folder, name, limits->sides[SIDE_MAX].request)
               : 0;
}

void limits_await(struct limits *limits, uint64_t deadline_ns)
{
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        struct limit *limit = &limits->sides[side];
        struct wait wait = {.deadline_ns = deadline_ns};
        for (uint32_t khz; limit->earlier_count > 0 && read_side(limits, side, &khz) == 0;) {
            note_reading(limit, khz);
            if (khz == limit->request || khz == limit->bound || !was_requested(limit, khz) ||
                !wait_more(&wait))
                break;
        }
    }
}

/* Reads until the side shows something other than `*khz`, or the time is up. */
static int await_change(const struct limits *limits, enum side side, uint64_t patience_ns,
                        uint32_t *khz)
{
    struct wait wait = {.deadline_ns = clock_now_ns() + patience_ns};
    uint32_t before = *khz;
    int result;
    do
        result = read_side(limits, side, khz);
    while (result == 0 && *khz == before && wait_more(&wait));
    return result;
}

/*
 * A side reads tighter than we asked. Returns 1 if that is a request, which gives way to a looser
 * one, or 0 if it is the kernel's bound, which does not. Seeing no change proves little, as the
 * write may be late. So the side is then made tighter and loosened again: that change does show.
 */
static int is_request(struct limits *limits, enum side side, uint32_t reading)
{
    uint32_t loosest = limits->hardware.khz[side], tightest = limits->hardware.khz[opposite(side)];
    uint32_t seen = reading;
    int result = write_side(limits, side, loosest);
    if (result == 0)
        result = await_change(limits, side, GLANCE_NS, &seen);
    if (result == 0 && !looser(side, seen, reading) && reading != tightest) {
        result = limits_write(limits, (struct range){{tightest, tightest}});
        if (result == 0)
            result = await_change(limits, side, LIMITS_PATIENCE_NS, &seen);
        if (result == 0)
            result = write_side(limits, side, loosest);
    }
    if (result == 0 && !looser(side, seen, reading))
        result = await_change(limits, side, LIMITS_PATIENCE_NS, &seen);
    return result < 0 ? result : looser(side, seen, reading);
}

/* Whether a request that may be in force is looser than `khz` by the measure of `side`. */
static bool any_looser(const struct limit *limit, enum side side, uint32_t khz)
{
    bool found = looser(side, limit->request, khz);
    for (size_t i = 0; i < limit->earlier_count; i++)
        found |= looser(side, limit->earlier[i], khz);
    return found;
}

/* The minimum shows the maximum where that is lower. The two are not read at the same instant. */
static bool is_pressed_down(const struct limits *limits, struct range reading)
{
    const struct limit *max = &limits->sides[SIDE_MAX];
    uint32_t khz = reading.khz[SIDE_MIN];
    bool was_the_max = max->earlier_count > 0 && (khz == max->bound || was_requested(max, khz));
    return (khz >= reading.khz[SIDE_MAX] || was_the_max) &&
           any_looser(&limits->sides[SIDE_MIN], SIDE_MAX, khz);
}

static bool is_explained(struct limits *limits, enum side side, struct range reading)
{
    struct limit *limit = &limits->sides[side];
    uint32_t khz = reading.khz[side];
    if (looser(side, khz, limit->bound) && (side == SIDE_MAX || khz != reading.khz[SIDE_MAX]))
        limit->bound = 0;
    if (khz == limit->bound && any_looser(limit, side, khz))
        return true;
    if (side == SIDE_MIN && is_pressed_down(limits, reading))
        return true;
    note_reading(limit, khz);
    return khz == limit->request || limit->overflowed || was_requested(limit, khz);
}

int limits_observe(struct limits *limits, struct range reading, bool foreign[SIDE_COUNT])
{
    struct range requests = limits_requested(limits);
    bool may_be_bound[SIDE_COUNT];
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        struct limit *limit = &limits->sides[side];
        foreign[side] = !is_explained(limits, side, reading);
        may_be_bound[side] = foreign[side] && any_looser(limit, side, reading.khz[side]);
        if (foreign[side] && limit->earlier_count > 0)
            note_request(limit, reading.khz[side]);
        if (foreign[side]) {
            limit->request = reading.khz[side];
            limit->unsure = may_be_bound[side];
        }
    }
    int result = 0;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        enum side side = i == 0 ? SIDE_MAX : SIDE_MIN;
        if (may_be_bound[side] && result >= 0) {
            result = is_request(limits, side, reading.khz[side]);
            foreign[side] = result != 0;
            limits->sides[side].bound = foreign[side] ? 0 : reading.khz[side];
        }
        if (foreign[side])
            requests.khz[side] = reading.khz[side];
    }
    int undone = limits_write(limits, requests);
    return result < 0 ? result : undone;
}
