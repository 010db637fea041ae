/*
 * Jobs are held until the program can observe something, and are then placed together. None of
 * these may be called with the turn, except batch_make_way().
 */
#ifndef PRELOAD_OPENCL_ROUTER_BATCH_H
#define PRELOAD_OPENCL_ROUTER_BATCH_H

#include "preload/opencl/router/context.h"

struct job;

/* Takes over the job, unless the context's work must now stay local: then it returns why. */
enum reason batch_hold(struct context *context, struct job *job);

/* Lets a held blocking write return before it has run, where the program cannot tell. Returns
 * whether it may; if not, the caller must finish the batch. */
bool batch_release_writer(struct context *context);

/* Has the held jobs placed soon, in the background, and with `results` also collected. */
void batch_flush(struct context *context, bool results);

/* Afterwards every job so far is complete or with the local driver. */
void batch_finish(struct context *context);

/* The same, for the turn's holder. */
void batch_make_way(struct context *context);

/* Also brings the local copies up to date, and empties the journal. */
void batch_bring_home(struct context *context);

/* Finishes, and lets go of whatever can go without a download. */
void batch_tidy(struct context *context);

/* The background thread's round. Returns when it should come next, or UINT64_MAX. */
uint64_t batch_tend(struct context *context);

#endif
