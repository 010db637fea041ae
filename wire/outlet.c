#include "wire/outlet.h"

#include "common/macros.h"

#include <errno.h>
#include <sys/socket.h>

/* Encrypted between two system calls: enough to make the call cheap, and little enough to stay in
 * the cache and to let the peer decrypt meanwhile. */
#define SEAL_BATCH (128 * KIB)

size_t outlet_pending(const struct outlet *outlet)
{
    return fifo_size(&outlet->queue) + fifo_size(&outlet->sealed);
}

static ssize_t send_to_socket(struct outlet *outlet, struct iovec *parts, size_t part_count)
{
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = part_count};
    ssize_t count;
    do
        count = sendmsg(outlet->fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return errno == EPIPE ? -ECONNRESET : -errno;
    atomic_fetch_add_explicit(&outlet->sent, (uint64_t)count, memory_order_relaxed);
    return count;
}

static ssize_t send_backlog(struct outlet *outlet)
{
    while (outlet->backlog.size > 0) {
        struct iovec front = backlog_front(&outlet->backlog);
        ssize_t count = send_to_socket(outlet, &front, 1);
        if (count < 0)
            return count;
        backlog_drop(&outlet->backlog, (size_t)count);
    }
    return 0;
}

static ssize_t send_directly(struct outlet *outlet, struct fifo *fifo, const void *data,
                             size_t size)
{
    while (fifo_size(fifo) + size > 0) {
        size_t first = fifo_size(fifo);
        struct iovec parts[] = {{first ? fifo_front(fifo) : NULL, first}, {(void *)data, size}};
        ssize_t count = send_to_socket(outlet, parts, size ? 2 : 1);
        if (count < 0)
            return count;
        fifo_drop(fifo, MIN((size_t)count, first));
        if ((size_t)count > first)
            return count - (ssize_t)first;
    }
    return 0;
}

/* Sends all of `fifo`, and what the socket takes of `data`, which is what it returns. */
static ssize_t transmit(struct outlet *outlet, struct fifo *fifo, const void *data, size_t size)
{
    ssize_t result = send_backlog(outlet);
    if (result == 0)
        result = send_directly(outlet, fifo, data, size);
    if (result != -EAGAIN || outlet->backlog.size >= outlet->backlog_limit)
        return result;
    size_t first = fifo_size(fifo);
    if (backlog_add(&outlet->backlog, first ? fifo_front(fifo) : NULL, first) < 0 ||
        backlog_add(&outlet->backlog, data, size) < 0)
        return -ENOMEM;
    fifo_drop(fifo, first);
    return (ssize_t)size;
}

/* Seals up to a batch, and returns how much that was. */
static ssize_t seal(struct outlet *outlet, const uint8_t *data, size_t size)
{
    size = MIN(size, SEAL_BATCH);
    for (size_t done = 0; done < size; done += RECORD_CONTENT_LIMIT) {
        size_t part = MIN(size - done, RECORD_CONTENT_LIMIT);
        uint8_t *room = fifo_reserve(&outlet->sealed, part + RECORD_OVERHEAD);
        ssize_t count = room ? record_seal(&outlet->cipher, data + done, part, room) : -ENOMEM;
        if (count < 0)
            return count;
        fifo_commit(&outlet->sealed, (size_t)count);
    }
    return (ssize_t)size;
}

/* Empties the queue. The last batch stays unsent, so that more can join it. */
static ssize_t seal_queue(struct outlet *outlet)
{
    do {
        ssize_t count = transmit(outlet, &outlet->sealed, NULL, 0);
        if (count == 0 && fifo_size(&outlet->queue) > 0)
            count = seal(outlet, fifo_front(&outlet->queue), fifo_size(&outlet->queue));
        if (count < 0)
            return count;
        fifo_drop(&outlet->queue, (size_t)count);
    } while (fifo_size(&outlet->queue) > 0);
    return 0;
}

int outlet_flush(struct outlet *outlet)
{
    if (!outlet->cipher.aead)
        return (int)transmit(outlet, &outlet->queue, NULL, 0);
    ssize_t result = seal_queue(outlet);
    return (int)(result < 0 ? result : transmit(outlet, &outlet->sealed, NULL, 0));
}

ssize_t outlet_write(struct outlet *outlet, const void *data, size_t size)
{
    if (!outlet->cipher.aead)
        return transmit(outlet, &outlet->queue, data, size);
    ssize_t taken = seal_queue(outlet);
    if (taken == 0)
        taken = seal(outlet, data, size);
    if (taken < 0)
        return taken;
    ssize_t result = transmit(outlet, &outlet->sealed, NULL, 0);
    return result < 0 && result != -EAGAIN ? result : taken;
}

void outlet_destroy(struct outlet *outlet)
{
    record_cipher_destroy(&outlet->cipher);
    backlog_destroy(&outlet->backlog);
    fifo_destroy(&outlet->queue);
    fifo_destroy(&outlet->sealed);
}
