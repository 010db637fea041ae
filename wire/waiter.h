/*
 * poll(2) for a connection's socket. Where the peer is so near that its answers come sooner than a
 * core sleeps and wakes, this keeps looking for a moment before it sleeps. Thread-safe.
 */
#ifndef WIRE_WAITER_H
#define WIRE_WAITER_H

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>

struct waiter {
    bool peer_is_near;
    atomic_int credit; /* earned by short waits, and lost by long ones */
};

void waiter_init(struct waiter *waiter, int socket);

/* Returns what poll(2) does. */
int waiter_poll(struct waiter *waiter, struct pollfd *sources, nfds_t count, int timeout_ms);

#endif
