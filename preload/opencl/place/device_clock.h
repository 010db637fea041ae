/* The local device's profiling clock, for commands that it did not run. */
#ifndef PRELOAD_OPENCL_PLACE_DEVICE_CLOCK_H
#define PRELOAD_OPENCL_PLACE_DEVICE_CLOCK_H

#include "preload/opencl/api/opencl.h"

#include <stdint.h>

struct local;

enum {
    TIME_QUEUED,
    TIME_SUBMITTED,
    TIME_STARTED,
    TIME_ENDED,
    TIME_COUNT
};

/* Converts a command's times from clock_now_ns(). They come out in order, and it starts no earlier
 * than the last one ended. Needs the turn. */
void device_clock_convert(struct local *local, const uint64_t ours[TIME_COUNT],
                          cl_ulong times[TIME_COUNT]);

#endif
