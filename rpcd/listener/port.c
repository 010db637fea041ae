#include "rpcd/listener/port.h"

#include "common/log.h"

#include <errno.h>
#include <string.h>

#define PAUSE_MS 500
#define MOST_AT_ONCE 256

int port_open(struct port *port, uv_loop_t *loop, const struct address *address,
              struct error *error)
{
    int fd = address_listen(address, port->name, error);
    if (fd < 0)
        return fd;
    int result = uv_poll_init_socket(loop, &port->poll, fd);
    if (result < 0) {
        close(fd);
        return error_set(error, result, "cannot listen on %s: %s", port->name, strerror(-result));
    }
    uv_timer_init(loop, &port->pause);
    port->poll.data = port->pause.data = port;
    port->fd = fd;
    port->is_open = true;
    return 0;
}

static void resume(uv_timer_t *pause)
{
    struct port *port = pause->data;
    port_start(port, port->on_accept);
}

static bool accept_one(struct port *port)
{
    struct sockaddr_storage peer;
    int fd = accept4(port->fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                     SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        port->on_accept(port, fd, (struct sockaddr *)&peer);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        /* The socket stays readable, so going on would spin. */
        log_warn("cannot accept a connection: %m");
        uv_poll_stop(&port->poll);
        uv_timer_start(&port->pause, resume, PAUSE_MS, 0);
    }
    return fd >= 0;
}

/* A turn of the loop may start workers, which is slow, so a crowd cannot have one each. */
static void accept_many(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    for (int i = 0; i < MOST_AT_ONCE && accept_one(poll->data); i++)
        continue;
}

void port_start(struct port *port,
                void (*on_accept)(struct port *port, int fd, const struct sockaddr *peer))
{
    port->on_accept = on_accept;
    uv_poll_start(&port->poll, UV_READABLE, accept_many);
}

void port_close(struct port *port)
{
    if (!port->is_open)
        return;
    port->is_open = false;
    uv_close((uv_handle_t *)&port->poll, NULL);
    uv_close((uv_handle_t *)&port->pause, NULL);
    close(port->fd);
}
