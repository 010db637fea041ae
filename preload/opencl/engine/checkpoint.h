/* Brings the store up to date with the journal. */
#ifndef PRELOAD_OPENCL_ENGINE_CHECKPOINT_H
#define PRELOAD_OPENCL_ENGINE_CHECKPOINT_H

#include "preload/opencl/link/lane.h"

struct context;

/*
 * Waits for what is in flight, stages every dirty range that somebody may still want, and only then
 * stores them, or leaves them with unstored.h. After any other ending than done, the store is
 * unchanged, and the server no longer touches the program's memory. Needs the turn.
 */
enum ending checkpoint_take(struct context *context, bool only_chosen);

#endif
