/* Waits for a server, and completes the jobs in flight. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_SETTLE_H
#define PRELOAD_OPENCL_ENGINE_SETTLE_H

#include "preload/opencl/link/lane.h"

struct context;
struct queue;

enum settle {
    SETTLE_RESULTS,   /* a checkpoint follows only if one is due */
    SETTLE_CHECKPOINT /* and the store becomes current; with server devices, where that is allowed
                       */
};

/* This cannot fail: without the server the journal is replayed, or its jobs end with an error. */
void settle(struct context *context, enum settle how);

/* Completes the job of this number and those before it, and leaves later ones in flight, so that a
 * stream of frames does not run dry. Returns false where only settle() will do. */
bool settle_up_to(struct context *context, uint64_t sequence);

/* For the background: waits until all that is in flight has run, and returns true; or until the
 * program has more to send, or wants the turn. */
bool settle_watch(struct context *context);

/* With nothing in flight: stores only the roots that are chosen. Returns false if the journal was
 * replayed instead. */
bool settle_chosen(struct context *context);

/* Only waits, and meanwhile lets other queues go on. It also ends once `queue`, which may be NULL,
 * has no jobs left. */
enum ending settle_await(struct context *context, const struct queue *queue);

#endif
