/* Puts the engine's questions to the scheduler: here or there, and what to get ready meanwhile. */
#ifndef PRELOAD_OPENCL_ENGINE_PLACEMENT_H
#define PRELOAD_OPENCL_ENGINE_PLACEMENT_H

#include "preload/opencl/state/reason.h"

struct build;
struct context;
struct job;
struct list;
struct observation;
struct server;

struct placement {
    struct server *server;   /* NULL for local */
    struct job *last;        /* a local placement ends with this job; any after it need a new one */
    double patience_seconds; /* for deadline_extend() */
    struct observation *observation; /* for measure_add_local() or measure_add_remote() */
};

/* For a launch with nothing ahead of it: returns why it stays local, or REASON_NONE to hold it. */
enum reason placement_route(const struct job *job, bool *timed);

/* Places a batch, and gives its launches their reasons and timers. Needs the turn. */
struct placement placement_decide(struct context *context, struct list *jobs);

/* The batch has not gone as planned: stops timing `jobs`. */
void placement_untime(struct list *jobs);

/* Starts the probes and builds that the scheduler wants. Returns whether to come back soon. */
bool placement_prepare(struct context *context);

#endif
