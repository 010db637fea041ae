/*
 * Takes one session from a server's name to a welcome, trying each of its addresses, and attends to
 * it from then on. Only the pool's thread may call these.
 */
#ifndef PRELOAD_OPENCL_LINK_CONNECTION_H
#define PRELOAD_OPENCL_LINK_CONNECTION_H

#include "preload/opencl/link/session.h"

struct address;
struct handshake;
struct key;
struct lookup;

struct connection;

/* Told of each change of the session's state. After SESSION_LOST the connection is free again. */
typedef void connection_listener(struct connection *connection, enum session_state state);

enum connection_phase {
    CONNECTION_FREE,
    CONNECTION_RESOLVING,
    CONNECTION_DIALLING,
    CONNECTION_SHAKING_HANDS,
    CONNECTION_OPEN
};

struct connection {
    /* Set by the owner, who zeroes the rest. */
    const struct address *address;
    const struct key *key; /* NULL for plain TCP */
    connection_listener *listener;
    void *owner;

    /* A forked child reads these two. */
    _Atomic(struct session *) session;
    struct descriptor socket;

    enum connection_phase phase;
    enum session_state reported;
    struct lookup *lookup;
    size_t turn;  /* which address to try first */
    size_t tried; /* how many addresses have been */
    struct handshake *handshake;
    uint64_t began_ns; /* this address or phase */

    /* Unless it is free, connection_attend() is due at that time, or on those poll events of the
     * socket. */
    uint64_t due_ns;
    int events;

    /* Why the last session ended. */
    int fault;
    struct error cause;
};

/* Takes over a reference to the connecting `session`. */
void connection_start(struct connection *connection, struct session *session, size_t turn);

/* Does whatever is due. `prompt` says that the socket has just become ready. */
void connection_attend(struct connection *connection, bool prompt);

/* For a forked child. */
void connection_abandon(struct connection *connection);

#endif
