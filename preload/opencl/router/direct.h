/* Gives work to the local driver, on the program's own queue. */
#ifndef PRELOAD_OPENCL_ROUTER_DIRECT_H
#define PRELOAD_OPENCL_ROUTER_DIRECT_H

#include "preload/opencl/router/job.h"

/* Readies one use, or all of a job's: the local copy becomes current, and its twin stale. Needs the
 * turn. */
void direct_prepare_use(struct context *context, const struct use *use);
void direct_prepare(struct context *context, const struct job *job);

/* Enqueues a prepared job, and counts it. */
cl_int direct_run(struct job *job, struct wait_list waits, enum reason reason, cl_event *event);

/*
 * A call that may block on the program, through a user event, must not be made with the turn. So
 * the turn's holder prepares, ends its turn with direct_begin(), calls the driver, and then
 * direct_end(). Nothing goes to a server in between.
 */
void direct_begin(struct context *context);
void direct_end(struct context *context);

#endif
