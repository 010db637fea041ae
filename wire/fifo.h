/* Bytes that go in at the end and come out at the start, always in one piece. Starts out zeroed. */
#ifndef WIRE_FIFO_H
#define WIRE_FIFO_H

#include <stddef.h>
#include <stdint.h>

struct fifo {
    uint8_t *bytes;
    size_t start;
    size_t end;
    size_t capacity;
};

static inline size_t fifo_size(const struct fifo *fifo)
{
    return fifo->end - fifo->start;
}

/* Only for a queue that is not empty. */
static inline uint8_t *fifo_front(const struct fifo *fifo)
{
    return fifo->bytes + fifo->start;
}

/* Returns room for `size` bytes at the end, or NULL. It may move what is in the queue. */
uint8_t *fifo_reserve(struct fifo *fifo, size_t size);

/* Adds the first `size` bytes of the reserved room. */
static inline void fifo_commit(struct fifo *fifo, size_t size)
{
    fifo->end += size;
}

void fifo_drop(struct fifo *fifo, size_t size);

/* Moves up to `size` bytes out, and returns how many. */
size_t fifo_take(struct fifo *fifo, void *data, size_t size);

void fifo_destroy(struct fifo *fifo);

#endif
