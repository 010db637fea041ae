#include "preload/opencl/place/device_clock.h"

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/place/local.h"

/* The two clocks may drift apart. */
#define CHECK_PERIOD_NS NS_PER_S
#define SAMPLES 3

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong time = 0;
    local_driver.clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
    return time;
}

/* Times a read, since drivers may leave a marker unstamped. It is stamped as queued during the
 * call; where it is not, it has ended by the end of the wait. Returns how far off the offset may
 * be, or UINT64_MAX. */
static uint64_t sample(cl_command_queue queue, cl_mem buffer, int64_t *offset_ns)
{
    cl_event event;
    char byte;
    uint64_t before = clock_now_ns();
    if (local_driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 1, &byte, 0, NULL, &event))
        return UINT64_MAX;
    uint64_t after = clock_now_ns();
    local_driver.clFinish(queue);
    cl_ulong stamp = time_of(event, CL_PROFILING_COMMAND_QUEUED);
    if (!stamp) {
        after = clock_now_ns();
        stamp = time_of(event, CL_PROFILING_COMMAND_END);
    }
    local_driver.clReleaseEvent(event);
    *offset_ns = (int64_t)(stamp - (before + (after - before) / 2));
    return stamp ? after - before : UINT64_MAX;
}

static void check(struct local *local)
{
    cl_command_queue queue = local_private_queue(local, local->device);
    cl_mem buffer =
        local_driver.clCreateBuffer(local->context, CL_MEM_COPY_HOST_PTR, 1, &(char){0}, NULL);
    uint64_t least = UINT64_MAX;
    for (int i = 0; queue && buffer && i < SAMPLES; i++) {
        int64_t offset_ns = 0;
        uint64_t doubt = sample(queue, buffer, &offset_ns);
        if (doubt < least)
            local->clock.offset_ns = offset_ns;
        least = MIN(least, doubt);
    }
    if (buffer)
        local_driver.clReleaseMemObject(buffer);
    local->clock.checked_ns = clock_now_ns();
}

void device_clock_convert(struct local *local, const uint64_t ours[TIME_COUNT],
                          cl_ulong times[TIME_COUNT])
{
    if (ours[TIME_ENDED] > local->clock.checked_ns + CHECK_PERIOD_NS || !local->clock.checked_ns)
        check(local);
    int64_t offset_ns = local->clock.offset_ns;
    for (size_t i = 0; i < TIME_COUNT; i++) {
        bool is_before_zero = offset_ns < 0 && ours[i] < -(uint64_t)offset_ns;
        times[i] = MAX(is_before_zero ? 0 : ours[i] + (uint64_t)offset_ns, i ? times[i - 1] : 0);
        if (i == TIME_STARTED)
            times[i] = MAX(times[i], local->clock.last_end);
    }
    local->clock.last_end = times[TIME_ENDED];
}
