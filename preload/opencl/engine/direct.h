/* Gives work to the local driver, on the program's own queue. */
#ifndef PRELOAD_OPENCL_ENGINE_DIRECT_H
#define PRELOAD_OPENCL_ENGINE_DIRECT_H

#include "preload/opencl/api/opencl.h"
#include "preload/opencl/state/reason.h"

struct context;
struct job;
struct queue;

/* Makes the store's copies of the job's memory current, and the server's stale. Needs the turn. */
void direct_prepare(struct context *context, const struct job *job);

/* The second half of that, for memory that is current. */
void direct_note_uses(const struct job *job);

/* Runs a held job that has been prepared, and frees it. Needs the turn. */
void direct_run_held(struct job *job, enum reason reason);

/*
 * For a job that is not held. The driver may block on the program, through a user event, so it is
 * called without the turn, between these two. Nothing that must follow it goes to a server
 * meanwhile. The first returns the error that the job inherits, and then nothing follows.
 */
cl_int direct_begin(struct job *job);
void direct_end(struct queue *queue);

/* Calls the driver between those, and counts the job. */
cl_int direct_run(struct job *job, enum reason reason, cl_event *event);

#endif
