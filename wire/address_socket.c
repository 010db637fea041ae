/* The functions of address.h that ask the system. */
#include "wire/address.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/un.h>

#define AVAHI_SOCKET "/run/avahi-daemon/socket"

/* A host on the link answers in far less, and Avahi would wait 5 s for one that is not there. */
#define AVAHI_WAIT_MS 1500

static bool is_multicast_name(const char *host)
{
    const char *dot = strchr(host, '.');
    return dot && strcasecmp(dot, ".local") == 0;
}

/* The daemon's line protocol, which nss-mdns uses too. Many systems lack that module, and Avahi's
 * library would bring D-Bus into the user's program. The answer is "+ LINK FAMILY NAME ADDRESS". */
static bool ask_avahi(const char *name, char *number, size_t size)
{
    const struct sockaddr_un daemon = {AF_UNIX, AVAHI_SOCKET};
    char line[512];
    int length = snprintf(line, sizeof line, "RESOLVE-HOSTNAME-IPV4 %s\n", name);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&daemon, sizeof daemon) < 0 ||
        send(fd, line, (size_t)length, MSG_NOSIGNAL) != length ||
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, AVAHI_WAIT_MS) <= 0)
        return false;
    ssize_t count = recv(fd, line, sizeof line - 1, 0);
    line[MAX(count, 0)] = '\0';
    const char *last = strrchr(line, ' ');
    if (line[0] != '+' || !last)
        return false;
    snprintf(number, size, "%.*s", (int)strcspn(last + 1, "\n"), last + 1);
    return true;
}

int address_resolve(const struct address *address, struct addrinfo **places)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char number[ADDRESS_TEXT_SIZE];
    bool answered =
        is_multicast_name(address->host) && ask_avahi(address->host, number, sizeof number);
    return getaddrinfo(answered ? number : address->host, address->port, &hints, places);
}

static int listen_at(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int result = -errno;
    close(fd);
    return result;
}

int address_listen(const struct address *address, char name[ADDRESS_TEXT_SIZE], struct error *error)
{
    struct addrinfo *places;
    int result = address_resolve(address, &places);
    if (result != 0)
        return error_set(error, -ENXIO, "cannot listen on \"%s\": %s", address->host,
                         gai_strerror(result));
    int fd = -EADDRNOTAVAIL;
    for (const struct addrinfo *place = places; place && fd < 0 && fd != -EADDRINUSE;
         place = place->ai_next) {
        address_format(place->ai_addr, name);
        fd = listen_at(place);
    }
    freeaddrinfo(places);
    if (fd < 0)
        return error_set(error, fd, "cannot listen on %s: %s", name, strerror(-fd));
    struct sockaddr_storage bound;
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    address_format((struct sockaddr *)&bound, name);
    return fd;
}
