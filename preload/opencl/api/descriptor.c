#include "preload/opencl/api/descriptor.h"

#include "common/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* Within the usual limit of 1,024, and low enough that the kernel's table need not grow, which
 * stalls a threaded process for milliseconds. */
#define OUT_OF_THE_WAY 48

int descriptor_adopt(struct descriptor *descriptor, int fd)
{
    AUTO_CLOSE int original = fd;
    int moved = fcntl(original, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (moved < 0)
        moved = fcntl(original, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat status;
    if (moved < 0 || fstat(moved, &status) < 0)
        return -errno;
    *descriptor = (struct descriptor){moved, status.st_dev, status.st_ino};
    return 0;
}

bool descriptor_is_open(const struct descriptor *descriptor)
{
    struct stat status;
    return descriptor->fd && fstat(descriptor->fd, &status) == 0 &&
           status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
}

void descriptor_close(struct descriptor *descriptor)
{
    if (descriptor_is_open(descriptor))
        close(descriptor->fd);
    *descriptor = (struct descriptor){0};
}

/* Not an eventfd, since all of those have one inode. */
int bell_open(struct bell *bell)
{
    int ends[2];
    *bell = (struct bell){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    int first = descriptor_adopt(&bell->rung, ends[0]);
    int second = descriptor_adopt(&bell->heard, ends[1]);
    if (first < 0 || second < 0)
        bell_close(bell);
    return first < 0 ? first : second;
}

void bell_close(struct bell *bell)
{
    descriptor_close(&bell->rung);
    descriptor_close(&bell->heard);
}

bool bell_is_open(const struct bell *bell)
{
    return descriptor_is_open(&bell->rung) && descriptor_is_open(&bell->heard);
}

void bell_ring(const struct bell *bell)
{
    if (descriptor_is_open(&bell->rung))
        send(bell->rung.fd, "", 1, MSG_NOSIGNAL);
}

void bell_silence(const struct bell *bell)
{
    char rings[256];
    if (descriptor_is_open(&bell->heard))
        recv(bell->heard.fd, rings, sizeof rings, 0);
}
