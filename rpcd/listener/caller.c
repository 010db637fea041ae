#include "rpcd/listener/caller.h"

#include <errno.h>
#include <poll.h>

#define MOST_PARTING 256
#define PARTING_MS 1000

static void free_caller(uv_handle_t *deadline)
{
    free(deadline->data);
}

static void close_deadline(uv_handle_t *poll)
{
    struct caller *caller = poll->data;
    uv_close((uv_handle_t *)&caller->deadline, free_caller);
}

static int end_life(struct caller *caller, bool overdue)
{
    if (caller->set->on_close)
        caller->set->on_close(caller, overdue);
    list_remove(&caller->node);
    caller->set->count--;
    uv_timer_stop(&caller->deadline);
    uv_close((uv_handle_t *)&caller->poll, close_deadline);
    return caller->fd;
}

static void on_deadline(uv_timer_t *deadline)
{
    close(end_life(deadline->data, true));
}

static void on_poll(uv_poll_t *poll, int status, UNUSED int events)
{
    struct caller *caller = poll->data;
    if (status < 0)
        caller_close(caller);
    else
        caller->set->on_ready(caller);
}

void *caller_open(struct caller_set *set, int fd)
{
    if (set->count == set->limit)
        close(end_life(CONTAINER_OF(set->members.next, struct caller, node), true));
    struct caller *caller = calloc(1, set->size);
    if (!caller || uv_poll_init_socket(set->loop, &caller->poll, fd) < 0) {
        free(caller);
        close(fd);
        return NULL;
    }
    caller->set = set;
    caller->fd = fd;
    list_append(&set->members, &caller->node);
    set->count++;
    uv_timer_init(set->loop, &caller->deadline);
    caller->poll.data = caller->deadline.data = caller;
    uv_timer_start(&caller->deadline, on_deadline, set->timeout_ms, 0);
    caller_await(caller, POLLIN);
    return caller;
}

void caller_await(struct caller *caller, int events)
{
    uv_poll_start(&caller->poll, events == POLLIN ? UV_READABLE : UV_WRITABLE, on_poll);
}

int caller_detach(struct caller *caller)
{
    return end_life(caller, false);
}

void caller_close(struct caller *caller)
{
    close(caller_detach(caller));
}

void caller_close_all(struct caller_set *set)
{
    list_for_each (struct caller, caller, &set->members, node)
        caller_close(caller);
}

static void discard_input(void *member)
{
    struct caller *caller = member;
    char bytes[16 * KIB];
    ssize_t count = recv(caller->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        caller_close(caller);
}

void caller_init_parting(struct caller_set *set, uv_loop_t *loop)
{
    *set = (struct caller_set){
        .loop = loop,
        .members = LIST_INITIALIZER(set->members),
        .limit = MOST_PARTING,
        .timeout_ms = PARTING_MS,
        .size = sizeof(struct caller),
        .on_ready = discard_input,
    };
}

void caller_part(struct caller_set *parting, int fd)
{
    shutdown(fd, SHUT_WR);
    caller_open(parting, fd);
}
