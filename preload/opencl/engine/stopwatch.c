#include "preload/opencl/engine/stopwatch.h"

#include "common/array.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"

#define COLLECTED_EVERY 256

struct stopwatch {
    cl_event local;
    struct history *history;
    unsigned weight;
};

static void keep(struct context *context, struct stopwatch stopwatch)
{
    struct stopwatches *all = &context->stopwatches;
    pthread_mutex_lock(&context->lock);
    bool has_room = ARRAY_RESERVE(all->items, all->capacity, all->count + 1) == 0;
    if (has_room)
        all->items[all->count++] = stopwatch;
    pthread_mutex_unlock(&context->lock);
    if (!has_room)
        local_driver.clReleaseEvent(stopwatch.local);
}

void stopwatch_add(struct context *context, cl_event local, struct history *history,
                   unsigned weight)
{
    static atomic_uint added;
    local_driver.clRetainEvent(local);
    keep(context, (struct stopwatch){local, history, weight});
    if (++added % COLLECTED_EVERY == 0)
        stopwatch_collect(context);
}

void stopwatch_collect(struct context *context)
{
    if (!history_is_enabled())
        return;
    pthread_mutex_lock(&context->lock);
    struct stopwatches taken = context->stopwatches;
    context->stopwatches = (struct stopwatches){0};
    pthread_mutex_unlock(&context->lock);
    for (size_t i = 0; i < taken.count; i++) {
        struct stopwatch stopwatch = taken.items[i];
        struct timer timer = {stopwatch.local, 0, 0};
        if (local_read_timer(&timer) > CL_COMPLETE)
            keep(context, stopwatch);
        else
            history_add_time(stopwatch.history, SIDE_LOCAL, stopwatch.weight,
                             timer.ended_ns - timer.started_ns);
    }
    free(taken.items);
}

void stopwatches_free(struct stopwatches *stopwatches)
{
    while (stopwatches->count)
        local_driver.clReleaseEvent(stopwatches->items[--stopwatches->count].local);
    free(stopwatches->items);
}
