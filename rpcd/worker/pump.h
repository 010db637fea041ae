/*
 * A thread that keeps the link busy while the worker's own thread is not at the socket. It takes in
 * the next frame during a kernel, and sends the last one's results during the next. It moves only
 * the connection's raw bytes, so commands and replies keep their order. It never wakes for a client
 * that waits for each result.
 */
#ifndef RPCD_WORKER_PUMP_H
#define RPCD_WORKER_PUMP_H

#include "wire/channel.h"

#include <pthread.h>

struct pump;

/* `sending` guards the channel's sending half. Returns NULL if it cannot start. */
struct pump *pump_start(struct channel *channel, pthread_mutex_t *sending);

/* Accepts NULL. */
void pump_stop(struct pump *pump);

/* Between these two, the channel's receiving half is the pump's, and holds up to `limit` bytes. */
void pump_lend(struct pump *pump, size_t limit);
void pump_reclaim(struct pump *pump);

/* While lent: whether the client has sent more than has been read. */
bool pump_has_input(const struct pump *pump);

/* Has it send the channel's backlog. */
void pump_push(struct pump *pump);

#endif
