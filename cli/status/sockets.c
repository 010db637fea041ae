#include "cli/status/sockets.h"

#include "wire/address.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <string.h>

#define STATE_ESTABLISHED 1

static void format_peer(const struct inet_diag_msg *socket, char text[ADDRESS_TEXT_SIZE])
{
    struct sockaddr_in four = {AF_INET, socket->id.idiag_dport, {socket->id.idiag_dst[0]}, {0}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = socket->id.idiag_dport};
    memcpy(&six.sin6_addr, socket->id.idiag_dst, sizeof six.sin6_addr);
    address_format(socket->idiag_family == AF_INET ? (const void *)&four : (const void *)&six,
                   text);
}

static void add_socket(json_t *sockets, const struct nlmsghdr *message)
{
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    struct tcp_info info = {0};
    const char *end = (const char *)message + message->nlmsg_len;
    for (const char *at = (const char *)(socket + 1); at + sizeof(struct rtattr) <= end;) {
        const struct rtattr *attribute = (const void *)at;
        if (attribute->rta_type == INET_DIAG_INFO)
            memcpy(&info, RTA_DATA(attribute),
                   MIN(sizeof info, attribute->rta_len - RTA_LENGTH(0)));
        at += MAX(RTA_ALIGN(attribute->rta_len), sizeof *attribute);
    }
    char key[32], peer[ADDRESS_TEXT_SIZE];
    snprintf(key, sizeof key, "socket:[%u]", socket->idiag_inode);
    format_peer(socket, peer);
    json_object_set_new(sockets, key,
                        json_pack("{ss sI sI}", "server", peer, "bytes_sent",
                                  (json_int_t)info.tcpi_bytes_acked, "bytes_received",
                                  (json_int_t)info.tcpi_bytes_received));
}

static void add_family(json_t *sockets, uint8_t family)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
        {family, IPPROTO_TCP, 1 << (INET_DIAG_INFO - 1), .idiag_states = 1 << STATE_ESTABLISHED},
    };
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0 || send(fd, &request, sizeof request, 0) < 0)
        return;
    _Alignas(struct nlmsghdr) char reply[32 * KIB];
    for (ssize_t size; (size = recv(fd, reply, sizeof reply, 0)) > 0;) {
        for (size_t offset = 0; offset < (size_t)size;) {
            const struct nlmsghdr *message = (const void *)(reply + offset);
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            add_socket(sockets, message);
            offset += NLMSG_ALIGN(message->nlmsg_len);
        }
    }
}

json_t *sockets_list(void)
{
    json_t *sockets = json_object();
    add_family(sockets, AF_INET);
    add_family(sockets, AF_INET6);
    return sockets;
}
