#include "wire/inlet.h"

#include "common/clock.h"
#include "common/macros.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define SEALED_READ_AHEAD (160 * KIB)

/* Small, since bulk bytes that are read ahead must be copied. */
#define PLAIN_READ_AHEAD (16 * KIB)

/* Behind bulk bytes comes the next chunk's header, or a few commands. */
#define BULK_READ_AHEAD 512

static struct timespec arrival_of(const struct msghdr *message)
{
    struct timespec arrival = {0};
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_TIMESTAMPNS &&
        header->cmsg_len == CMSG_LEN(sizeof arrival))
        memcpy(&arrival, CMSG_DATA(header), sizeof arrival);
    return arrival;
}

uint64_t inlet_arrival_ns(const struct inlet *inlet)
{
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    uint64_t now_ns = clock_now_ns(), age_ns = clock_ns(calendar) - clock_ns(inlet->arrival);
    return inlet->arrival.tv_sec && age_ns < now_ns ? now_ns - age_ns : 0;
}

static ssize_t receive_from_socket(struct inlet *inlet, struct iovec *parts, size_t part_count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof inlet->arrival)];
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = part_count,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t count;
    do
        count = recvmsg(inlet->fd, &message, MSG_DONTWAIT);
    while (count < 0 && errno == EINTR);
    if (count <= 0)
        return count == 0 ? -ECONNRESET : -errno;
    atomic_fetch_add_explicit(&inlet->received, (uint64_t)count, memory_order_relaxed);
    inlet->arrival = arrival_of(&message);
    return count;
}

int inlet_read_ahead(struct inlet *inlet, size_t limit)
{
    if (inlet->backlog.size >= limit)
        return -ENOBUFS;
    struct iovec room = backlog_reserve(&inlet->backlog);
    ssize_t count = room.iov_base ? receive_from_socket(inlet, &room, 1) : -ENOMEM;
    if (count < 0)
        return (int)count;
    backlog_commit(&inlet->backlog, (size_t)count);
    return 0;
}

/* Receives into `data` and then up to `ahead` bytes into `fifo`. Returns the count in `data`. */
static ssize_t receive(struct inlet *inlet, void *data, size_t size, struct fifo *fifo,
                       size_t ahead)
{
    struct iovec parts[] = {{data, size}, {fifo_reserve(fifo, ahead), ahead}};
    if (!parts[1].iov_base)
        return -ENOMEM;
    size_t direct = backlog_take(&inlet->backlog, data, size);
    ssize_t count = (ssize_t)(direct + backlog_take(&inlet->backlog, parts[1].iov_base, ahead));
    if (count == 0)
        count = receive_from_socket(inlet, parts, ARRAY_SIZE(parts));
    if (count < 0)
        return count;
    direct = MIN((size_t)count, size);
    fifo_commit(fifo, (size_t)count - direct);
    return (ssize_t)direct;
}

/* Returns the size of the first record once all of it is there. */
static ssize_t await_record(struct inlet *inlet)
{
    for (;;) {
        if (fifo_size(&inlet->sealed) >= RECORD_HEADER_SIZE) {
            ssize_t size = record_size(fifo_front(&inlet->sealed));
            if (size < 0 || (size_t)size <= fifo_size(&inlet->sealed))
                return size;
        }
        ssize_t result = receive(inlet, NULL, 0, &inlet->sealed, SEALED_READ_AHEAD);
        if (result < 0)
            return result;
    }
}

/* Opens one record: into `data` if it fits, else into `ready`. Returns the count in `data`. */
static ssize_t open_record(struct inlet *inlet, void *data, size_t size)
{
    ssize_t whole = await_record(inlet);
    if (whole < 0)
        return whole;
    size_t bound = record_content_bound((size_t)whole);
    bool direct = data && bound <= size;
    uint8_t *content = direct ? data : fifo_reserve(&inlet->ready, bound + 1);
    if (!content)
        return -ENOMEM;
    ssize_t count = record_open(&inlet->cipher, fifo_front(&inlet->sealed), (size_t)whole, content);
    if (count < 0)
        return count;
    fifo_drop(&inlet->sealed, (size_t)whole);
    if (direct)
        return count;
    fifo_commit(&inlet->ready, (size_t)count);
    return 0;
}

int inlet_fill(struct inlet *inlet, size_t size)
{
    while (fifo_size(&inlet->ready) < size) {
        size_t missing = size - fifo_size(&inlet->ready);
        ssize_t result = inlet->cipher.aead ? open_record(inlet, NULL, 0)
                                            : receive(inlet, NULL, 0, &inlet->ready,
                                                      MAX(missing, PLAIN_READ_AHEAD));
        if (result < 0)
            return (int)result;
    }
    return 0;
}

ssize_t inlet_read(struct inlet *inlet, void *data, size_t size)
{
    while (fifo_size(&inlet->ready) == 0) {
        ssize_t count;
        if (inlet->cipher.aead)
            count = open_record(inlet, data, size);
        else
            count = receive(inlet, data, size, &inlet->ready,
                            size < PLAIN_READ_AHEAD ? PLAIN_READ_AHEAD : BULK_READ_AHEAD);
        if (count != 0)
            return count;
    }
    return (ssize_t)fifo_take(&inlet->ready, data, size);
}

void inlet_destroy(struct inlet *inlet)
{
    record_cipher_destroy(&inlet->cipher);
    backlog_destroy(&inlet->backlog);
    fifo_destroy(&inlet->sealed);
    fifo_destroy(&inlet->ready);
}
