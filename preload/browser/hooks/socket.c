/* Hooks on the socket calls of libwayland, which Chromium links statically. */
#include "common/macros.h"
#include "preload/browser/feed.h"
#include "preload/browser/hooks/next.h"
#include "preload/browser/wayland.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

/* The browser, GTK and the graphics driver each make a connection, and some only for a moment. */
static struct connection {
    _Atomic int fd; /* 0 where the slot is free */
    uint64_t bytes;
    struct wayland_decoder decoder;
} connections[8];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct connection *find(int fd)
{
    for (size_t i = 0; i < ARRAY_SIZE(connections) && fd > 0; i++) {
        if (connections[i].fd == fd)
            return &connections[i];
    }
    return NULL;
}

/* Closing is not seen, so the connection that has carried least makes room. */
static void follow(int fd)
{
    pthread_mutex_lock(&mutex);
    struct connection *connection = find(fd);
    if (!connection) {
        connection = &connections[0];
        for (size_t i = 1; i < ARRAY_SIZE(connections); i++) {
            if (connections[i].bytes < connection->bytes)
                connection = &connections[i];
        }
    }
    connection->fd = fd;
    connection->bytes = 1;
    memset(&connection->decoder, 0, sizeof connection->decoder);
    connection->decoder.sink = feed_write;
    connection->decoder.surface_base = (uint32_t)(connection - connections) << 16;
    pthread_mutex_unlock(&mutex);
    feed_note_display();
}

/* Firefox talks to a proxy of its own, whose connection to the compositor carries it all again. */
static bool leads_to_own_proxy(int fd)
{
    int saved_errno = errno;
    struct ucred peer;
    struct sockaddr address;
    socklen_t size = sizeof address;
    bool own = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
               peer.pid == getpid() && getpeername(fd, &address, &size) == 0 &&
               size > sizeof address.sa_family;
    errno = saved_errno;
    return own;
}

static void see(int fd, enum wayland_direction direction, const struct msghdr *message, size_t size)
{
    struct connection *connection = find(fd);
    if (!connection)
        return;
    pthread_mutex_lock(&mutex);
    connection->bytes += size;
    for (const struct iovec *part = message->msg_iov; size > 0; part++) {
        size_t count = MIN(size, part->iov_len);
        wayland_decode(&connection->decoder, direction, part->iov_base, count);
        size -= count;
    }
    if (connection->decoder.lost) {
        connection->fd = 0;
        connection->bytes = 0;
    }
    pthread_mutex_unlock(&mutex);
}

EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = NEXT(sendmsg, LIBC_SO)(fd, message, flags);
    if (sent > 0 && feed_is_open()) {
        if (wayland_is_greeting(message->msg_iov->iov_base, message->msg_iov->iov_len) &&
            !leads_to_own_proxy(fd))
            follow(fd);
        see(fd, WAYLAND_REQUESTS, message, (size_t)sent);
    }
    return sent;
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    ssize_t received = NEXT(recvmsg, LIBC_SO)(fd, message, flags);
    if (received > 0 && !(flags & (MSG_PEEK | MSG_TRUNC)) && feed_is_open())
        see(fd, WAYLAND_EVENTS, message, (size_t)received);
    return received;
}
