#include "hwctl/daemon/server.h"

#include "common/clock.h"
#include "common/list.h"
#include "common/log.h"
#include "hwctl/daemon/frequency.h"
#include "hwctl/daemon/lease.h"
#include "hwctl/daemon/peer.h"
#include "hwctl/daemon/process.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <uv.h>

#define MOST_CLIENTS 256
#define MOST_CLIENTS_A_USER 64
#define CHORES_MS 200
#define FIRST_CLIENT_MS 10000

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct server {
    const struct server_options *options;
    uv_loop_t loop;
    uv_poll_t listener;
    uv_timer_t chores;
    uv_signal_t signals[ARRAY_SIZE(stop_signals)];
    struct list clients;
    bool stopping;
};

struct client {
    struct list link;
    struct server *server;
    struct ucred peer;
    struct lease *lease;
    int socket;
    uv_poll_t requests;
    /* The socket can outlive the holder, in a child that it forked. */
    int pidfd; /* -1 before Linux 5.3, where the chores look for the holder's birth instead */
    uv_poll_t death;
    uint64_t birth_ticks;
    int open_handles;
};

static void do_chores(uv_timer_t *timer);

static void on_client_handle_closed(uv_handle_t *handle)
{
    struct client *client = handle->data;
    if (--client->open_handles > 0)
        return;
    cleanup_close(&client->pidfd);
    close(client->socket);
    free(client);
}

static void drop_client(struct client *client)
{
    lease_free(client->lease);
    list_remove(&client->link);
    uv_close((uv_handle_t *)&client->requests, on_client_handle_closed);
    if (client->pidfd >= 0)
        uv_close((uv_handle_t *)&client->death, on_client_handle_closed);
}

static void close_handle(uv_handle_t *handle, UNUSED void *context)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void stop(struct server *server)
{
    server->stopping = true;
    list_for_each (struct client, client, &server->clients, link)
        drop_client(client);
    uv_walk(&server->loop, close_handle, NULL);
}

/* Call after every event. An idle hwctld is never woken. */
static void plan_ahead(struct server *server)
{
    if (server->stopping)
        return;
    bool has_chores = frequency_has_work();
    list_for_each (struct client, client, &server->clients, link)
        has_chores |= client->pidfd < 0;
    uint64_t lapse_ns = leases_next_lapse_ns(), now_ns = clock_now_ns();
    uint64_t due_ms = lapse_ns > now_ns ? (lapse_ns - now_ns) / NS_PER_MS + 1 : 0;
    due_ms = has_chores ? MIN(due_ms, CHORES_MS) : due_ms;
    has_chores |= lapse_ns != UINT64_MAX;
    if (!has_chores && server->options->on_demand && list_empty(&server->clients))
        stop(server);
    else if (!has_chores)
        uv_timer_stop(&server->chores);
    else if (!uv_is_active((uv_handle_t *)&server->chores) ||
             uv_timer_get_due_in(&server->chores) > due_ms)
        uv_timer_start(&server->chores, do_chores, due_ms, 0);
}

static bool holder_lives(const struct client *client)
{
    struct process_birth birth;
    return process_read_birth(client->peer.pid, &birth) == 0 && !birth.ended &&
           birth.ticks == client->birth_ticks;
}

static void do_chores(uv_timer_t *timer)
{
    struct server *server = timer->loop->data;
    list_for_each (struct client, client, &server->clients, link) {
        if (client->pidfd < 0 && !holder_lives(client))
            drop_client(client);
    }
    leases_lapse();
    if (frequency_awaits_cpus())
        frequency_retry(NULL);
    plan_ahead(server);
}

static bool send_reply(int fd, struct reply *reply)
{
    reply->version = HWCTL_PROTOCOL_VERSION;
    size_t size = offsetof(struct reply, error) + strlen(reply->error.message) + 1;
    return send(fd, reply, size, MSG_NOSIGNAL) >= 0;
}

/* Returns false if the client has left, breaks the protocol or does not read its replies. */
static bool serve(struct client *client)
{
    struct request request = {0};
    ssize_t size = recv(client->socket, &request, sizeof request, MSG_TRUNC);
    if (size <= 0)
        return size < 0 && errno == EAGAIN;
    struct reply reply = {0};
    bool understood = size == sizeof request && request.version == HWCTL_PROTOCOL_VERSION;
    if (understood)
        reply.result = lease_serve(client->lease, &request, &reply.error);
    else
        reply.result = error_set(&reply.error, -EPROTO,
                                 "this hwctld speaks version %d of the protocol; upgrade it",
                                 HWCTL_PROTOCOL_VERSION);
    return send_reply(client->socket, &reply) && understood;
}

static void on_client_event(uv_poll_t *handle, int status, UNUSED int events)
{
    struct client *client = handle->data;
    if (status < 0 || handle == &client->death || !serve(client))
        drop_client(client);
    plan_ahead(client->server);
}

static int watch(struct client *client, uv_poll_t *handle, int fd)
{
    int result = uv_poll_init(&client->server->loop, handle, fd);
    if (result < 0)
        return result;
    handle->data = client;
    client->open_handles++;
    uv_poll_start(handle, UV_READABLE, on_client_event);
    return 0;
}

static void watch_holder(struct client *client)
{
    client->pidfd = (int)syscall(SYS_pidfd_open, client->peer.pid, 0);
    if (client->pidfd >= 0 && watch(client, &client->death, client->pidfd) == 0)
        return;
    cleanup_close(&client->pidfd);
    client->pidfd = -1;
    struct process_birth birth = {0};
    process_read_birth(client->peer.pid, &birth);
    client->birth_ticks = birth.ticks;
}

static int check_room(struct server *server, uid_t user, struct error *error)
{
    size_t all = 0, this_users = 0;
    list_for_each (struct client, client, &server->clients, link) {
        all++;
        this_users += client->peer.uid == user;
    }
    /* Root's share is always free, so that it can restore. */
    if (this_users >= MOST_CLIENTS_A_USER || (all >= MOST_CLIENTS && user != 0))
        return error_set(error, -EUSERS, "hwctld serves at most %d handles, and %d for each user",
                         MOST_CLIENTS, MOST_CLIENTS_A_USER);
    return 0;
}

static int add_client(struct server *server, int fd, struct error *error)
{
    struct ucred peer;
    int result = peer_admit(fd, server->options->group, &peer, error);
    if (result < 0 || (result = check_room(server, peer.uid, error)) < 0)
        return result;
    struct client *client = malloc(sizeof *client);
    struct lease *lease = lease_new(peer.uid, peer.pid);
    if (client)
        *client = (struct client){.server = server, .peer = peer, .lease = lease, .socket = fd};
    if (!client || !lease || watch(client, &client->requests, fd) < 0) {
        lease_free(lease);
        free(client);
        return error_set(error, -ENOMEM, "hwctld is out of memory");
    }
    watch_holder(client);
    list_append(&server->clients, &client->link);
    return 0;
}

static void on_connection(uv_poll_t *handle, UNUSED int status, UNUSED int events)
{
    struct server *server = handle->loop->data;
    int fd = accept4(server->options->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    struct reply refusal = {0};
    refusal.result = add_client(server, fd, &refusal.error);
    if (refusal.result < 0) {
        log_info("%s", refusal.error.message);
        send_reply(fd, &refusal);
        close(fd);
    }
    plan_ahead(server);
}

static void on_signal(uv_signal_t *handle, UNUSED int number)
{
    stop(handle->loop->data);
}

static int start(struct server *server)
{
    for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
        int result = uv_signal_init(&server->loop, &server->signals[i]);
        if (result < 0 ||
            (result = uv_signal_start(&server->signals[i], on_signal, stop_signals[i])) < 0)
            return result;
    }
    uv_timer_init(&server->loop, &server->chores);
    uv_timer_start(&server->chores, do_chores,
                   server->options->on_demand ? FIRST_CLIENT_MS : CHORES_MS, 0);
    int result = uv_poll_init(&server->loop, &server->listener, server->options->listener);
    return result < 0 ? result : uv_poll_start(&server->listener, UV_READABLE, on_connection);
}

int server_run(const struct server_options *options, struct error *error)
{
    struct server server = {.options = options, .clients = LIST_INITIALIZER(server.clients)};
    int result = uv_loop_init(&server.loop);
    if (result == 0) {
        server.loop.data = &server;
        if ((result = start(&server)) == 0)
            options->ready();
        else
            stop(&server);
        uv_run(&server.loop, UV_RUN_DEFAULT);
        uv_loop_close(&server.loop);
    }
    return result < 0 ? error_set(error, result, "cannot start serving: %s", uv_strerror(result))
                      : 0;
}
