/*
 * What follows from work that failed after the program was told that it had been accepted. Its
 * outputs are spoiled until they are written again. Whatever uses them, waits for its event, or
 * follows it in its queue before the program has heard of it, fails too.
 */
#ifndef PRELOAD_OPENCL_ENGINE_FAILURE_H
#define PRELOAD_OPENCL_ENGINE_FAILURE_H

#include "preload/opencl/engine/context.h"
#include "preload/opencl/state/memory.h"

struct job;

/* Call it just before a command runs, with the turn. It returns the error that the job inherits, or
 * else CL_SUCCESS and takes what it overwrites as mended. */
cl_int failure_admit(struct context *context, const struct job *job);

/* Whether anything is amiss with the root. */
static inline bool failure_concerns(const struct memory *root)
{
    return root->coherence.spoilage.error || root->coherence.unstored.count;
}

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
