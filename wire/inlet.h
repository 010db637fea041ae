/* The bytes that come in from a socket, encrypted or not. Never blocks: -EAGAIN means later. */
#ifndef WIRE_INLET_H
#define WIRE_INLET_H

#include "wire/backlog.h"
#include "wire/fifo.h"
#include "wire/record.h"

#include <stdatomic.h>
#include <time.h>

struct inlet {
    int fd;
    struct record_cipher cipher; /* zeroed for plain TCP */
    struct backlog backlog;      /* what has left the socket early */
    struct fifo sealed;          /* records not yet opened */
    struct fifo ready;           /* the owner takes from this */
    _Atomic uint64_t received;
    struct timespec arrival; /* on the calendar's clock; zero unless the socket gives it */
};

/* Returns 0 once `ready` holds at least `size` bytes. */
int inlet_fill(struct inlet *inlet, size_t size);

/* Like read(2), passing by `ready` where it can. The end of the stream is -ECONNRESET. */
ssize_t inlet_read(struct inlet *inlet, void *data, size_t size);

/* See channel_read_ahead. */
int inlet_read_ahead(struct inlet *inlet, size_t limit);

/* See channel_arrival_ns. */
uint64_t inlet_arrival_ns(const struct inlet *inlet);

/* Leaves the socket open. */
void inlet_destroy(struct inlet *inlet);

#endif
