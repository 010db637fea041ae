/* The local device's profiling clock, for commands that it did not run. */
#ifndef PRELOAD_OPENCL_ROUTER_DEVICE_CLOCK_H
#define PRELOAD_OPENCL_ROUTER_DEVICE_CLOCK_H

#include "preload/opencl/router/event.h"

/* Converts a command's times from clock_now_ns(). They come out in order, and it starts no earlier
 * than the last one ended. Needs the turn. */
void device_clock_convert(struct context *context, const uint64_t ours[EVENT_TIMES],
                          cl_ulong times[EVENT_TIMES]);

#endif
