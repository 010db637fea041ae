/* Brings the local copies up to date with the journal. */
#ifndef PRELOAD_OPENCL_ROUTER_CHECKPOINT_H
#define PRELOAD_OPENCL_ROUTER_CHECKPOINT_H

#include "preload/opencl/router/context.h"

/*
 * Waits for what is in flight, stages every dirty range that somebody may still want, and only then
 * stores them, or leaves them with unstored.h. Returns false, with the local copies unchanged and
 * the server no longer touching the program's memory, if anything failed first; the journal is then
 * fit only for a replay. Needs the turn.
 */
bool checkpoint_take(struct context *context);

#endif
