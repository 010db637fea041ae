#include "rpcd/listener/connection.h"

#include <errno.h>
#include <poll.h>

#define MOST_PARTING 256
#define PARTING_MS 1000

static void free_connection(uv_handle_t *deadline)
{
    free(deadline->data);
}

static void close_deadline(uv_handle_t *poll)
{
    struct connection *connection = poll->data;
    uv_close((uv_handle_t *)&connection->deadline, free_connection);
}

static int end_life(struct connection *connection, bool overdue)
{
    if (connection->set->on_close)
        connection->set->on_close(connection, overdue);
    list_remove(&connection->node);
    connection->set->count--;
    uv_timer_stop(&connection->deadline);
    uv_close((uv_handle_t *)&connection->poll, close_deadline);
    return connection->fd;
}

static void on_deadline(uv_timer_t *deadline)
{
    close(end_life(deadline->data, true));
}

static void on_poll(uv_poll_t *poll, int status, UNUSED int events)
{
    struct connection *connection = poll->data;
    if (status < 0)
        connection_close(connection);
    else
        connection->set->on_ready(connection);
}

void *connection_open(struct connection_set *set, int fd)
{
    if (set->count == set->limit)
        close(end_life(CONTAINER_OF(set->members.next, struct connection, node), true));
    struct connection *connection = calloc(1, set->size);
    if (!connection || uv_poll_init_socket(set->loop, &connection->poll, fd) < 0) {
        free(connection);
        close(fd);
        return NULL;
    }
    connection->set = set;
    connection->fd = fd;
    list_append(&set->members, &connection->node);
    set->count++;
    uv_timer_init(set->loop, &connection->deadline);
    connection->poll.data = connection->deadline.data = connection;
    uv_timer_start(&connection->deadline, on_deadline, set->timeout_ms, 0);
    connection_await(connection, POLLIN);
    return connection;
}

void connection_await(struct connection *connection, int events)
{
    uv_poll_start(&connection->poll, events == POLLIN ? UV_READABLE : UV_WRITABLE, on_poll);
}

int connection_detach(struct connection *connection)
{
    return end_life(connection, false);
}

void connection_close(struct connection *connection)
{
    close(connection_detach(connection));
}

void connection_close_all(struct connection_set *set)
{
    list_for_each (struct connection, connection, &set->members, node)
        connection_close(connection);
}

static void discard_input(void *member)
{
    struct connection *connection = member;
    char bytes[16 * KIB];
    ssize_t count = recv(connection->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        connection_close(connection);
}

void connection_init_parting(struct connection_set *set, uv_loop_t *loop)
{
    *set = (struct connection_set){
        .loop = loop,
        .members = LIST_INITIALIZER(set->members),
        .limit = MOST_PARTING,
        .timeout_ms = PARTING_MS,
        .size = sizeof(struct connection),
        .on_ready = discard_input,
    };
}

void connection_part(struct connection_set *parting, int fd)
{
    shutdown(fd, SHUT_WR);
    connection_open(parting, fd);
}
