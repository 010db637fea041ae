#include "rpcd/control.h"

#include <errno.h>
#include <string.h>

union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

int control_send(int fd, const void *message, size_t size, int passed_fd)
{
    union descriptor_room room = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)message, size}, .msg_iovlen = 1};
    if (passed_fd >= 0) {
        packet.msg_control = &room;
        packet.msg_controllen = sizeof room;
        room.header.cmsg_level = SOL_SOCKET;
        room.header.cmsg_type = SCM_RIGHTS;
        room.header.cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(CMSG_DATA(&room.header), &passed_fd, sizeof(int));
    }
    return sendmsg(fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int control_receive(int fd, void *message, size_t size, int *passed_fd)
{
    union descriptor_room room = {0};
    struct msghdr packet = {
        .msg_iov = &(struct iovec){message, size},
        .msg_iovlen = 1,
        .msg_control = passed_fd ? &room : NULL,
        .msg_controllen = passed_fd ? sizeof room : 0,
    };
    ssize_t count = TEMP_FAILURE_RETRY(recvmsg(fd, &packet, MSG_CMSG_CLOEXEC));
    if (count <= 0)
        return count == 0 ? -EPIPE : -errno;
    if (passed_fd) {
        *passed_fd = -1;
        if (packet.msg_controllen > 0 && room.header.cmsg_type == SCM_RIGHTS)
            memcpy(passed_fd, CMSG_DATA(&room.header), sizeof(int));
    }
    return (size_t)count == size ? 0 : -EBADMSG;
}
