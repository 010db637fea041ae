#include "hwctl/connection.h"

#include "common/clock.h"
#include "hwctl/launch.h"
#include "hwctl/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

#define PATIENCE_NS (20 * NS_PER_S)
#define RETRY_NS (10 * NS_PER_MS)

/* A timeout on the socket would start anew after each signal, and so might never end. */
static ssize_t receive_in_time(int fd, struct reply *reply)
{
    uint64_t deadline = clock_now_ns() + PATIENCE_NS;
    for (uint64_t now; (now = clock_now_ns()) < deadline;) {
        struct timespec left = clock_timespec(deadline - now);
        ppoll(&(struct pollfd){fd, POLLIN, 0}, 1, &left, NULL);
        ssize_t size = recv(fd, reply, sizeof *reply - 1, MSG_DONTWAIT);
        /* A refusal can be waiting behind the news that the other end has closed. */
        if (size >= 0 || (errno != EAGAIN && errno != ECONNRESET))
            return size;
    }
    return -1;
}

int connection_call(int fd, struct request *requests, size_t count, struct error *error)
{
    bool may_answer = true;
    for (size_t i = 0; i < count; i++) {
        requests[i].version = HWCTL_PROTOCOL_VERSION;
        may_answer &= send(fd, &requests[i], sizeof *requests, MSG_NOSIGNAL) > 0 ||
                      errno == EPIPE || errno == ECONNRESET;
    }
    int result = 0;
    for (size_t i = 0; i < count; i++) {
        struct reply reply = {0};
        if (!may_answer || receive_in_time(fd, &reply) < (ssize_t)offsetof(struct reply, error))
            return error_set(error, -ECONNRESET, "hwctld has ended or does not answer");
        if (reply.error.message[0])
            *error = reply.error;
        result = result < 0 && reply.result >= 0 ? result : reply.result;
    }
    return result;
}

/* A host that has closed its standard streams may still write to their numbers. */
static int open_socket(void)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static int greet(int fd, const struct runtime *runtime, uid_t user, struct error *error)
{
    const char *path = runtime->address.sun_path;
    if (connect(fd, (const struct sockaddr *)&runtime->address, sizeof runtime->address) < 0)
        return error_set(error, -ECONNREFUSED, "cannot reach hwctld at %s: %s", path,
                         strerror(errno));
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        peer.uid != user)
        return error_set(error, -EPERM, "%s belongs to another user; remove it", path);
    return connection_call(fd, &(struct request){.operation = OPERATION_HELLO, .id = getpid()}, 1,
                           error);
}

int connection_reach(const char *sysfs, uid_t user, struct error *error)
{
    struct runtime runtime;
    runtime_locate(sysfs, user, &runtime);
    int fd = open_socket();
    if (fd < 0)
        return error_set(error, -errno, "cannot make a socket: %s", strerror(errno));
    int result = greet(fd, &runtime, user, error);
    if (result >= 0)
        return fd;
    close(fd);
    return result;
}

int connection_open(const char *sysfs, struct error *error)
{
    uid_t user = geteuid();
    int fd = user == 0 ? -1 : connection_reach(sysfs, 0, error);
    if (fd >= 0)
        return fd;
    /* Any attempt can meet an hwctld that is just starting or just leaving. */
    uint64_t deadline = clock_now_ns() + PATIENCE_NS;
    for (;;) {
        fd = connection_reach(sysfs, user, error);
        if ((fd != -ECONNREFUSED && fd != -ECONNRESET) || clock_now_ns() > deadline)
            return fd;
        int result = launch_daemon(sysfs, deadline, error);
        if (result == -EAGAIN)
            nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
        else if (result < 0)
            return result;
    }
}
