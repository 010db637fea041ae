/*
 * The two limit files of one cpufreq policy, and what is known to be in them.
 *
 * A write sets a request, which the kernel applies a moment later and combines with bounds of its
 * own, such as a thermal cap. A read gives only that outcome. So what is read may be our request,
 * an earlier one of ours, the kernel's bound, or another program's request; this module tells
 * which. Functions return 0 or a negative errno.
 */
#ifndef HWCTL_DAEMON_LIMITS_H
#define HWCTL_DAEMON_LIMITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum side {
    SIDE_MIN,
    SIDE_MAX,
    SIDE_COUNT
};

struct range {
    uint32_t khz[SIDE_COUNT];
};

#define MOST_EARLIER_REQUESTS 32

struct limit {
    uint32_t request;
    bool unsure;    /* the file may hold something else, so the next write is not skipped */
    uint32_t bound; /* the kernel's, while it is tighter than the request; or 0 */
    /* Replaced requests that a read may still show, oldest first. */
    uint32_t earlier[MOST_EARLIER_REQUESTS];
    size_t earlier_count;
    bool overflowed;     /* there were more, so a read proves nothing for now */
    uint64_t settled_ns; /* by when the kernel will have applied them all */
};

/* Starts zeroed but for the first two members. */
struct limits {
    char *folder;
    struct range hardware;
    struct limit sides[SIDE_COUNT];
    bool is_plain_file; /* and so shows whatever is written, as the kernel does not */
};

extern const char *const limit_file_names[SIDE_COUNT];

int limits_read(struct limits *limits, struct range *reading);

/* The requests that are believed to be in the files. */
struct range limits_requested(const struct limits *limits);

/* Takes a reading for the requests, without trusting it to spare a write. */
void limits_assume(struct limits *limits, struct range reading);

/* Brings the requests in line with a fresh reading, and sets `foreign` for each side that another
 * program has written. Finding out can take a few writes, which are undone. */
int limits_observe(struct limits *limits, struct range reading, bool foreign[SIDE_COUNT]);

/* Writes the sides that change. After a failure, one of them may have been written. */
int limits_write(struct limits *limits, struct range range);

/* Replaces a request for the hardware's maximum with none at all. They read the same, but the
 * hardware's maximum rises when turbo comes back on. */
int limits_lift(struct limits *limits);

/* Waits, not past `deadline_ns`, until a read no longer shows a replaced request. */
void limits_await(struct limits *limits, uint64_t deadline_ns);

/* Whether a read could still show a replaced request. */
bool limits_in_flight(struct limits *limits);

/* How long the kernel is given to apply a write. It usually takes well under a millisecond. */
#define LIMITS_PATIENCE_NS UINT64_C(1000000000)

#endif
