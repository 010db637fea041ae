/*
 * What follows from work that failed after the program was told that it had been accepted. Its
 * outputs are spoiled until they are written again. Whatever uses them, waits for its event, or
 * follows it in its queue before the program has heard of it, fails too.
 */
#ifndef PRELOAD_OPENCL_ROUTER_FAILURE_H
#define PRELOAD_OPENCL_ROUTER_FAILURE_H

#include "preload/opencl/router/job.h"

/* Call these just before a command runs, with the turn. Each returns the error that it inherits, or
 * else CL_SUCCESS and takes what it overwrites as mended. */
cl_int failure_admit(const struct job *job);
cl_int failure_admit_use(const struct use *use);
cl_int failure_admit_to_queue(struct queue *queue, unsigned failures_known);

/* The job did not run. Unless it has been reported complete, running it again mends its outputs.
 * Needs the turn. */
void failure_note(const struct job *job, cl_int error);

/* These bytes are wrong until something overwrites them. Needs the turn. */
void failure_lose(struct memory *root, struct range range, cl_int error);

/* Fails whatever comes next in each of the context's queues. */
void failure_note_everywhere(struct context *context, cl_int error);

/* The program is being given an error, so what it enqueues from now on is a new attempt. */
static inline void failure_tell(struct context *context)
{
    context->failures_told = context->failures;
}

#endif
