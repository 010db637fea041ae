/* A listening TCP socket. */
#ifndef RPCD_LISTENER_PORT_H
#define RPCD_LISTENER_PORT_H

#include "wire/address.h"

#include <stdbool.h>
#include <uv.h>

/* Starts out zeroed. */
struct port {
    bool is_open;
    int fd;
    char name[ADDRESS_TEXT_SIZE]; /* with the number that the kernel picked */
    uv_poll_t poll;
    uv_timer_t pause;
    void (*on_accept)(struct port *port, int fd, const struct sockaddr *peer);
};

/* Listens, but accepts nobody until port_start. Returns 0 or a negative errno. */
int port_open(struct port *port, uv_loop_t *loop, const struct address *address,
              struct error *error);

/* `on_accept` takes over the socket, which does not block. */
void port_start(struct port *port,
                void (*on_accept)(struct port *port, int fd, const struct sockaddr *peer));

/* Accepts a port that is not open. The struct must outlast the loop. */
void port_close(struct port *port);

#endif
