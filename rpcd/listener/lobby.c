#include "rpcd/listener/lobby.h"

#include "rpcd/listener/server.h"
#include "wire/channel.h"
#include "wire/frame.h"

#include <inttypes.h>
#include <string.h>

#define HEARTBEAT_MS 250

struct guest {
    struct list node;
    int fd;
    char key_id[KEY_ID_LENGTH + 1];
    struct order order;
};

/* Returns its socket. */
static int see_out(struct lobby *lobby, struct guest *guest)
{
    int fd = guest->fd;
    list_remove(&guest->node);
    explicit_bzero(guest, sizeof *guest);
    free(guest);
    if (--lobby->count == 0)
        uv_timer_stop(&lobby->pulse);
    return fd;
}

/* The socket is all but empty, so the few bytes go at once. */
static void refuse(struct lobby *lobby, struct guest *guest, Wire__Refusal__Cause cause,
                   const char *message)
{
    const struct order *order = &guest->order;
    admission_complain(&lobby->server->admission, order->client, message);
    struct channel *channel =
        channel_open(fcntl(guest->fd, F_DUPFD_CLOEXEC, 0), order->secure ? &order->secrets : NULL);
    struct refusal refusal;
    if (channel &&
        channel_put_message(channel, &refusal_reply(&refusal, cause, message)->base) == 0)
        channel_flush(channel);
    channel_close(channel);
    caller_part(&lobby->server->parting, see_out(lobby, guest));
}

static bool send_heartbeat(struct guest *guest)
{
    uint8_t frame[FRAME_HEADER_SIZE], sealed[sizeof frame + RECORD_OVERHEAD];
    frame_encode(frame, FRAME_HEARTBEAT, 0);
    bool secure = guest->order.secure;
    ssize_t size = secure ? record_seal_early(&guest->order.secrets, frame, sizeof frame, sealed)
                          : (ssize_t)sizeof frame;
    return size > 0 && send(guest->fd, secure ? sealed : frame, (size_t)size,
                            MSG_DONTWAIT | MSG_NOSIGNAL) == size;
}

static void on_pulse(uv_timer_t *pulse)
{
    struct lobby *lobby = pulse->data;
    list_for_each (struct guest, guest, &lobby->guests, node) {
        if (!send_heartbeat(guest))
            close(see_out(lobby, guest));
    }
}

static void serve(struct lobby *lobby, struct guest *guest)
{
    struct server *server = lobby->server;
    const struct key *key = key_ring_find(&server->keys.ring, guest->key_id);
    if (guest->order.secure && !key) {
        refuse(lobby, guest, WIRE__REFUSAL__CAUSE__REVOKED, "the key has been revoked");
        return;
    }
    struct error error;
    struct worker *worker = pool_take(&server->pool, guest->key_id, &error);
    if (!worker) {
        refuse(lobby, guest, WIRE__REFUSAL__CAUSE__OTHER, error.message);
        return;
    }
    log_info("%s connected with %s%s", guest->order.client, key ? "key " : "no key",
             key ? key->name : "");
    server->counters.admitted++;
    pool_assign(worker, &guest->order, guest->fd);
    see_out(lobby, guest);
}

void lobby_advance(struct lobby *lobby)
{
    list_for_each (struct guest, guest, &lobby->guests, node) {
        if (pool_can_take(&lobby->server->pool, guest->key_id))
            serve(lobby, guest);
    }
}

void lobby_enter(struct lobby *lobby, int fd, const char *address,
                 const struct record_secrets *secrets, const char *key_id)
{
    struct server *server = lobby->server;
    struct guest *guest = fd < 0 ? NULL : calloc(1, sizeof *guest);
    if (!guest) {
        cleanup_close(&fd);
        return;
    }
    guest->fd = fd;
    guest->order = (struct order){.kind = ORDER_SERVE, .secure = secrets != NULL};
    if (secrets)
        guest->order.secrets = *secrets;
    snprintf(guest->key_id, sizeof guest->key_id, "%s", key_id);
    snprintf(guest->order.client, sizeof guest->order.client, "%s", address);
    list_append(&lobby->guests, &guest->node);
    if (lobby->count++ == 0)
        uv_timer_start(&lobby->pulse, on_pulse, HEARTBEAT_MS, HEARTBEAT_MS);

    if (server->pool.clients + lobby->count > server->config->clients) {
        struct error error;
        server->counters.refused_full++;
        error_format(&error, "the server is full: rpcd's --max-clients is %" PRIu64,
                     server->config->clients);
        refuse(lobby, guest, WIRE__REFUSAL__CAUSE__FULL, error.message);
    } else if (pool_can_take(&server->pool, key_id)) {
        serve(lobby, guest);
    }
}

void lobby_init(struct lobby *lobby, struct server *server)
{
    *lobby = (struct lobby){server, LIST_INITIALIZER(lobby->guests), .pulse.data = lobby};
    uv_timer_init(&server->loop, &lobby->pulse);
}

void lobby_close(struct lobby *lobby)
{
    list_for_each (struct guest, guest, &lobby->guests, node)
        close(see_out(lobby, guest));
    if (!uv_is_closing((uv_handle_t *)&lobby->pulse))
        uv_close((uv_handle_t *)&lobby->pulse, NULL);
}
