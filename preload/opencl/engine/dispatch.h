/* Runs a batch where it is placed. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_DISPATCH_H
#define PRELOAD_OPENCL_ENGINE_DISPATCH_H

struct context;
struct list;

/* Takes over the jobs, and leaves the list empty. */
void dispatch_jobs(struct context *context, struct list *jobs);

#endif
