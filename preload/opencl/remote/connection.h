/*
 * Takes one session from a server's name to a welcome, trying each of its addresses, and attends to
 * it from then on. Only the pool's thread may call these.
 */
#ifndef PRELOAD_OPENCL_REMOTE_CONNECTION_H
#define PRELOAD_OPENCL_REMOTE_CONNECTION_H

#include "preload/opencl/remote/session.h"
#include "wire/address.h"
#include "wire/handshake.h"

#include <uv.h>

struct connection;

/* Told of each change of the session's state. After REMOTE_LOST the connection is free again. */
typedef void connection_listener(struct connection *connection, enum remote_state state);

enum connection_phase {
    CONNECTION_FREE,
    CONNECTION_RESOLVING,
    CONNECTION_DIALLING,
    CONNECTION_SHAKING_HANDS,
    CONNECTION_OPEN
};

struct connection {
    /* Set by the owner before connection_init. */
    const struct address *address;
    const struct key *key; /* NULL for plain TCP */
    connection_listener *listener;
    void *owner;

    /* A forked child reads these two. */
    _Atomic(struct remote_session *) session;
    atomic_int fd;

    enum connection_phase phase;
    enum remote_state reported;
    struct lookup *lookup;
    size_t turn;  /* which address to try first */
    size_t tried; /* how many addresses have been */
    struct handshake *handshake;
    uint64_t began_ns; /* this address or phase */

    uv_timer_t timer;
    uv_poll_t *poll;
    int events;

    /* Why the last session ended. */
    int fault;
    struct error cause;
};

void connection_init(struct connection *connection, uv_loop_t *loop);

/* Takes over a reference to the connecting `session`. */
void connection_start(struct connection *connection, struct remote_session *session, size_t turn);

/* Does whatever is due. */
void connection_attend(struct connection *connection);

/* For a forked child. */
void connection_abandon(struct connection *connection);

#endif
