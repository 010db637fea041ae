#include "hwctl/daemon/limits.h"

#include "common/clock.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <string.h>

#define GLANCE_NS (5 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (50 * NS_PER_US)
#define LONGEST_PAUSE_NS (10 * NS_PER_MS)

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

/* Sleeps a little longer each time; `*pause_ns` starts as 0. Returns false past the deadline. */
static bool pause_before(uint64_t deadline_ns, uint64_t *pause_ns)
{
    if (clock_now_ns() >= deadline_ns)
        return false;
    *pause_ns = MIN(MAX(*pause_ns * 2, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
    struct timespec pause = clock_timespec(*pause_ns);
    nanosleep(&pause, NULL);
    return true;
}

static int read_side(const struct limits *limits, enum side side, uint32_t *khz)
{
    return sysfs_read_u32(limits->folder, limit_file_names[side], khz);
}

int limits_read(const struct limits *limits, struct range *reading)
{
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

static void forget_if_settled(struct limit *limit)
{
    if (clock_now_ns() >= limit->settled_ns) {
        limit->earlier_count = 0;
        limit->overflowed = false;
    }
}

/* Requests are applied in order, so those before the one that shows will not be seen again. */
static void note_reading(struct limit *limit, uint32_t khz)
{
    forget_if_settled(limit);
    size_t place = find_earlier(limit, khz);
    if (place == limit->earlier_count && khz != limit->request)
        return;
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

/* Kernels before 5.4 refuse limits that cross those in force, which may lag behind ours. */
static int write_side(struct limits *limits, enum side side, uint32_t khz)
{
    struct limit *limit = &limits->sides[side];
    if (khz == limit->request && !limit->unsure)
        return 0;
    const struct limit *other = &limits->sides[opposite(side)];
    uint64_t pause_ns = 0;
    int result;
    while ((result = sysfs_write_u32(limits->folder, limit_file_names[side], khz)) == -EINVAL) {
        if (other->bound && looser(side, other->bound, khz))
            khz = other->bound;
        else if (other->earlier_count == 0 || !pause_before(other->settled_ns, &pause_ns))
            break;
    }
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

void limits_await(struct limits *limits, uint64_t deadline_ns)
{
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        struct limit *limit = &limits->sides[side];
        uint64_t pause_ns = 0;
        for (uint32_t khz; limit->earlier_count > 0 && read_side(limits, side, &khz) == 0;) {
            note_reading(limit, khz);
            if (khz == limit->request || khz == limit->bound || !was_requested(limit, khz) ||
                !pause_before(deadline_ns, &pause_ns))
                break;
        }
    }
}

/* Reads until the side shows something other than `*khz`, or the time is up. */
static int await_change(const struct limits *limits, enum side side, uint64_t patience_ns,
                        uint32_t *khz)
{
    uint64_t deadline_ns = clock_now_ns() + patience_ns, pause_ns = 0;
    uint32_t before = *khz;
    int result;
    do
        result = read_side(limits, side, khz);
    while (result == 0 && *khz == before && pause_before(deadline_ns, &pause_ns));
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

static bool is_explained(struct limits *limits, enum side side, struct range reading)
{
    struct limit *limit = &limits->sides[side];
    const struct limit *other = &limits->sides[opposite(side)];
    uint32_t khz = reading.khz[side];
    note_reading(limit, khz);
    if (looser(side, khz, limit->bound))
        limit->bound = 0;
    bool capped = side == SIDE_MIN && khz == reading.khz[SIDE_MAX] && khz < limit->request;
    bool bounded = khz == limit->bound && looser(side, limit->request, khz);
    bool late = limit->overflowed || was_requested(limit, khz) ||
                (side == SIDE_MIN && other->earlier_count > 0 &&
                 (khz == other->request || khz == other->bound || was_requested(other, khz)));
    return khz == limit->request || capped || bounded || late;
}

int limits_observe(struct limits *limits, struct range reading, bool foreign[SIDE_COUNT])
{
    struct range requests = limits_requested(limits);
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        foreign[side] = !is_explained(limits, side, reading);
        if (foreign[side]) {
            limits->sides[side].request = reading.khz[side];
            limits->sides[side].unsure = looser(side, requests.khz[side], reading.khz[side]);
        }
    }
    int result = 0;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        enum side side = i == 0 ? SIDE_MAX : SIDE_MIN;
        if (foreign[side] && result >= 0 && looser(side, requests.khz[side], reading.khz[side])) {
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
