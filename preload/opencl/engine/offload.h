/* Sends jobs to a server without waiting. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_OFFLOAD_H
#define PRELOAD_OPENCL_ENGINE_OFFLOAD_H

#include "preload/opencl/state/reason.h"

struct context;
struct job;
struct server;

/* Makes `server` the one that jobs are sent to. */
void offload_begin(struct context *context, struct server *server);

/* Takes over the job, or returns why it cannot run there. The local driver must not be using its
 * memory. If the server fails meanwhile, what it had is replayed. */
enum reason offload_send(struct context *context, struct job *job);

/* Lets the server start on what has been sent. */
void offload_flush(struct context *context);

/* Copies the data of the writes in flight, so that the program may change its own. Returns false if
 * there is no room. */
bool offload_return_memory(struct context *context);

#endif
