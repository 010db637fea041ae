#include "wire/fifo.h"

#include "common/array.h"
#include "common/macros.h"

#include <string.h>

/* A queue that one large message has stretched beyond this gives its memory back. */
#define KEPT_CAPACITY (2 * MIB)

uint8_t *fifo_reserve(struct fifo *fifo, size_t size)
{
    if (fifo->capacity - fifo->end < size && fifo->start > 0) {
        memmove(fifo->bytes, fifo_front(fifo), fifo_size(fifo));
        fifo->end -= fifo->start;
        fifo->start = 0;
    }
    if (fifo->capacity - fifo->end < size &&
        ARRAY_RESERVE(fifo->bytes, fifo->capacity, fifo->end + size) < 0)
        return NULL;
    return fifo->bytes + fifo->end;
}

void fifo_drop(struct fifo *fifo, size_t size)
{
    fifo->start += size;
    if (fifo->start < fifo->end)
        return;
    fifo->start = fifo->end = 0;
    if (fifo->capacity > KEPT_CAPACITY)
        fifo_destroy(fifo);
}

size_t fifo_take(struct fifo *fifo, void *data, size_t size)
{
    size = MIN(size, fifo_size(fifo));
    if (size > 0)
        memcpy(data, fifo_front(fifo), size);
    fifo_drop(fifo, size);
    return size;
}

void fifo_destroy(struct fifo *fifo)
{
    free(fifo->bytes);
    *fifo = (struct fifo){0};
}
