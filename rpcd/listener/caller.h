/* An accepted socket that the listener watches until a deadline. */
#ifndef RPCD_LISTENER_CALLER_H
#define RPCD_LISTENER_CALLER_H

#include "common/list.h"

#include <uv.h>

/* Callers in one phase of life, the oldest first. */
struct caller_set {
    uv_loop_t *loop;
    struct list members;
    size_t count;
    size_t limit; /* one more pushes the oldest out, so idle peers cannot lock others out */
    uint64_t timeout_ms;
    size_t size; /* of the struct that begins with the caller */
    void (*on_ready)(void *caller);
    void (*on_close)(void *caller, bool overdue); /* may be NULL */
};

struct caller {
    struct caller_set *set;
    struct list node;
    int fd;
    uv_poll_t poll;
    uv_timer_t deadline;
};

/* Takes over `fd`, and waits for it to be readable. Returns the zeroed larger struct, or NULL. */
void *caller_open(struct caller_set *set, int fd);

/* `events` is POLLIN or POLLOUT. */
void caller_await(struct caller *caller, int events);

/* Ends the caller's life, and returns its socket. */
int caller_detach(struct caller *caller);

void caller_close(struct caller *caller);
void caller_close_all(struct caller_set *set);

/* A set whose members are only waiting for the peer to hang up: closing a socket with unread bytes
 * resets it, which can destroy our last words on their way. */
void caller_init_parting(struct caller_set *set, uv_loop_t *loop);
void caller_part(struct caller_set *parting, int fd);

#endif
