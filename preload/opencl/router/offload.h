/* Sends jobs to a server without waiting, and later collects what became of them. Needs the turn.
 */
#ifndef PRELOAD_OPENCL_ROUTER_OFFLOAD_H
#define PRELOAD_OPENCL_ROUTER_OFFLOAD_H

#include "preload/opencl/router/job.h"

/* Makes `mirror` the one that jobs are sent to. The local driver must be idle before one is. */
void offload_begin(struct context *context, struct mirror *mirror);

/* Takes over the job, or returns why it must run locally instead. If the server fails meanwhile,
 * what it had is replayed, and the journal is left with no mirror. */
enum reason offload_send(struct context *context, struct job *job);

/* Lets the server start on what has been sent. */
void offload_flush(struct context *context);

/* Copies the data of the writes in flight, so that the program may change its own. Returns false
 * if there is no room. */
bool offload_return_memory(struct context *context);

enum settle {
    SETTLE_RESULTS,   /* the jobs in flight complete; a checkpoint follows only if one is due */
    SETTLE_CHECKPOINT /* and the local copies become current */
};

/* Waits for the server. This cannot fail: without the server the journal is replayed. */
void offload_settle(struct context *context, enum settle how);

/* Leaves every server that is lost or draining. Returns whether any other is in use. */
bool offload_leave_departing(struct context *context);

#endif
