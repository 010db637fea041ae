/* Times a sample of the local launches, for the report. These take the context's lock. */
#ifndef PRELOAD_OPENCL_ENGINE_STOPWATCH_H
#define PRELOAD_OPENCL_ENGINE_STOPWATCH_H

#include "preload/opencl/api/opencl.h"

struct context;
struct history;

struct stopwatches {
    struct stopwatch *items;
    size_t count;
    size_t capacity;
};

/* `weight` is what history_sample() gave. */
void stopwatch_add(struct context *context, cl_event local, struct history *history,
                   unsigned weight);

/* Gives the histories the times of those that have ended. */
void stopwatch_collect(struct context *context);

void stopwatches_free(struct stopwatches *stopwatches);

#endif
