/* HOST:PORT, as users write it. */
#ifndef WIRE_ADDRESS_H
#define WIRE_ADDRESS_H

#include "common/error.h"

#include <sys/socket.h>

/* Both parts are ready for getaddrinfo. */
struct address {
    char host[256];
    char port[6];
};

/* Takes HOST:PORT, [IPV6]:PORT, a host alone (WIRE_DEFAULT_PORT) or :PORT (loopback), with any
 * white space around it. Port 0 is accepted. Returns 0 or -EINVAL. */
int address_parse(const char *text, struct address *address, struct error *error);

#define ADDRESS_TEXT_SIZE 80

/* Writes the numeric HOST:PORT, and returns `text`. */
char *address_format(const struct sockaddr *address, char text[ADDRESS_TEXT_SIZE]);

#endif
