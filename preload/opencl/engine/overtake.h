/*
 * A server runs a client's commands in order. So a queue whose held jobs share no memory and no
 * events with any other's goes on here while a launch holds the server up. With server devices only
 * reads and writes can. Needs the turn.
 */
#ifndef PRELOAD_OPENCL_ENGINE_OVERTAKE_H
#define PRELOAD_OPENCL_ENGINE_OVERTAKE_H

#include "common/clock.h"

#include <stdbool.h>

struct context;
struct queue;

/* A launch that could gain from the server waits at least this long for it. */
#define OVERTAKE_PATIENCE_NS (250 * NS_PER_MS)

/* Runs those that have waited long enough. */
void overtake_now(struct context *context);

/* Before held jobs are sent behind a launch: waits for it instead, while some of them may yet pass
 * it. `queue` is the one that the caller waits for, or NULL. Returns whether it has seen a launch
 * to its end. */
bool overtake_ahead(struct context *context, const struct queue *queue);

#endif
