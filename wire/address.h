/* HOST:PORT, as users write it. */
#ifndef WIRE_ADDRESS_H
#define WIRE_ADDRESS_H

#include "common/error.h"

#include <stdbool.h>
#include <sys/socket.h>

/* Both parts are ready for getaddrinfo. */
struct address {
    char host[256];
    char port[6];
};

/* Takes HOST:PORT, [IPV6]:PORT, a host alone (WIRE_DEFAULT_PORT) or :PORT (loopback), with any
 * white space around it. Port 0 is accepted. Returns 0 or -EINVAL. */
int address_parse(const char *text, struct address *address, struct error *error);

/* The same with another port for a host alone. */
int address_parse_with_port(const char *text, const char *usual_port, struct address *address,
                            struct error *error);

#define ADDRESS_LONGEST_TEXT (sizeof(struct address) + 2)

/* Writes HOST:PORT in full, and returns `text`. */
char *address_text(const struct address *address, char text[ADDRESS_LONGEST_TEXT]);

/* Of a numeric address. */
bool address_is_loopback(const struct address *address);

#define ADDRESS_TEXT_SIZE 80

/* Writes the numeric HOST:PORT, and returns `text`. */
char *address_format(const struct sockaddr *address, char text[ADDRESS_TEXT_SIZE]);

struct addrinfo;

/* As getaddrinfo, for TCP. NAME.local is first asked of Avahi, where that runs. */
int address_resolve(const struct address *address, struct addrinfo **places);

/* Returns a listening socket that does not block, or a negative errno. `name` gets its numeric
 * address, with the port that the kernel picked. */
int address_listen(const struct address *address, char name[ADDRESS_TEXT_SIZE],
                   struct error *error);

#endif
