/* The bytes that go out of a socket, encrypted or not. Never blocks: -EAGAIN means later. */
#ifndef WIRE_OUTLET_H
#define WIRE_OUTLET_H

#include "wire/backlog.h"
#include "wire/fifo.h"
#include "wire/record.h"

#include <stdatomic.h>

struct outlet {
    int fd;
    struct record_cipher cipher; /* zeroed for plain TCP */
    struct fifo queue;           /* the owner adds to this */
    struct fifo sealed;          /* records that the socket has yet to take */
    struct backlog backlog;      /* goes before all else */
    size_t backlog_limit;        /* see channel_allow_backlog */
    _Atomic uint64_t sent;
};

size_t outlet_pending(const struct outlet *outlet);

/* Returns 0 once nothing is pending. */
int outlet_flush(struct outlet *outlet);

/* Sends what is pending and then `data`, which does not pass through the queue. Returns how much of
 * `data` it took. */
ssize_t outlet_write(struct outlet *outlet, const void *data, size_t size);

/* Leaves the socket open. */
void outlet_destroy(struct outlet *outlet);

#endif
