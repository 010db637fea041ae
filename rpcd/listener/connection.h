/* An accepted socket that the listener watches until a deadline. */
#ifndef RPCD_LISTENER_CONNECTION_H
#define RPCD_LISTENER_CONNECTION_H

#include "common/list.h"

#include <uv.h>

/* Connections in one phase of life, the oldest first. */
struct connection_set {
    uv_loop_t *loop;
    struct list members;
    size_t count;
    size_t limit; /* one more pushes the oldest out, so idle peers cannot lock others out */
    uint64_t timeout_ms;
    size_t size; /* of the struct that begins with the connection */
    void (*on_ready)(void *connection);
    void (*on_close)(void *connection, bool overdue); /* may be NULL */
};

struct connection {
    struct connection_set *set;
    struct list node;
    int fd;
    uv_poll_t poll;
    uv_timer_t deadline;
};

/* Takes over `fd`, and waits for it to be readable. Returns the zeroed larger struct, or NULL. */
void *connection_open(struct connection_set *set, int fd);

/* `events` is POLLIN or POLLOUT. */
void connection_await(struct connection *connection, int events);

/* Ends the connection's life, and returns its socket. */
int connection_detach(struct connection *connection);

void connection_close(struct connection *connection);
void connection_close_all(struct connection_set *set);

/* A set whose members are only waiting for the peer to hang up: closing a socket with unread bytes
 * resets it, which can destroy our last words on their way. */
void connection_init_parting(struct connection_set *set, uv_loop_t *loop);
void connection_part(struct connection_set *parting, int fd);

#endif
