#include "rpcd/listener/admission.h"

#include "rpcd/listener/server.h"
#include "wire/channel.h"
#include "wire/handshake.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define MOST_HANDSHAKES 1024

/* Strangers must not be able to fill the log. */
#define COMPLAINTS_PER_MINUTE 20

struct arrival {
    struct caller caller;
    struct handshake *handshake;
    char address[ADDRESS_TEXT_SIZE];
};

static struct server *server_of(const struct arrival *arrival)
{
    return CONTAINER_OF(arrival->caller.set, struct admission, handshakes)->server;
}

static void complain(const struct arrival *arrival, const char *cause)
{
    struct admission *admission = &server_of(arrival)->admission;
    uint64_t now = uv_now(admission->handshakes.loop);
    if (now - admission->complaints_since_ms > 60000) {
        admission->complaints_since_ms = now;
        admission->complaints = 0;
    }
    log_write(admission->complaints++ < COMPLAINTS_PER_MINUTE ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
              "refused %s: %s", arrival->address, cause);
}

static void part(struct arrival *arrival)
{
    struct server *server = server_of(arrival);
    caller_part(&server->parting, caller_detach(&arrival->caller));
}

/* The socket is all but empty, so the few bytes go at once. */
static void refuse(struct arrival *arrival, Wire__Refusal__Cause cause, const char *message)
{
    complain(arrival, message);
    struct channel *channel = channel_open(fcntl(arrival->caller.fd, F_DUPFD_CLOEXEC, 0),
                                           handshake_secrets(arrival->handshake));
    struct refusal refusal;
    if (channel &&
        channel_put_message(channel, &refusal_reply(&refusal, cause, message)->base) == 0)
        channel_flush(channel);
    channel_close(channel);
    part(arrival);
}

static void admit(struct arrival *arrival)
{
    struct server *server = server_of(arrival);
    const struct record_secrets *secrets = handshake_secrets(arrival->handshake);
    const struct key *key = key_ring_find(&server->keys.ring, handshake_key_id(arrival->handshake));
    struct error error;
    if (secrets && !key) {
        refuse(arrival, WIRE__REFUSAL__CAUSE__REVOKED, "the key has been revoked");
        return;
    }
    if (server->pool.clients >= server->config->clients) {
        server->counters.refused_full++;
        error_format(&error, "the server is full: rpcd's --max-clients is %" PRIu64,
                     server->config->clients);
        refuse(arrival, WIRE__REFUSAL__CAUSE__FULL, error.message);
        return;
    }
    struct worker *worker = pool_take(&server->pool, key ? key->id : "", &error);
    if (!worker) {
        refuse(arrival, WIRE__REFUSAL__CAUSE__OTHER, error.message);
        return;
    }

    struct order order = {.kind = ORDER_SERVE, .secure = secrets != NULL};
    if (secrets)
        order.secrets = *secrets;
    memcpy(order.client, arrival->address, sizeof order.client);
    log_info("%s connected with %s%s", order.client, key ? "key " : "no key", key ? key->name : "");
    server->counters.admitted++;
    pool_assign(worker, &order, caller_detach(&arrival->caller));
    explicit_bzero(&order, sizeof order);
}

static void continue_handshake(void *member)
{
    struct arrival *arrival = member;
    struct error error;
    int result = handshake_step(arrival->handshake, &error);
    if (result > 0) {
        caller_await(&arrival->caller, result);
    } else if (result == 0) {
        admit(arrival);
    } else if (result == -ECONNRESET) {
        /* A load balancer's health check, as a rule. */
        caller_close(&arrival->caller);
    } else {
        server_of(arrival)->counters.failed_handshakes++;
        complain(arrival, error.message);
        part(arrival);
    }
}

static void forget_arrival(void *member, bool overdue)
{
    struct arrival *arrival = member;
    if (overdue) {
        server_of(arrival)->counters.failed_handshakes++;
        complain(arrival, "the handshake took too long");
    }
    handshake_free(arrival->handshake);
}

static void on_accept(struct port *port, int fd, const struct sockaddr *peer)
{
    struct admission *admission = CONTAINER_OF(port, struct admission, port);
    struct server *server = admission->server;
    struct arrival *arrival = caller_open(&admission->handshakes, fd);
    if (!arrival)
        return;
    address_format(peer, arrival->address);
    keys_add_new(&server->keys);
    arrival->handshake =
        handshake_start_server(fd, server->config->key_files.count ? &server->keys.ring : NULL);
    if (!arrival->handshake)
        caller_close(&arrival->caller);
}

void admission_init(struct admission *admission, struct server *server)
{
    admission->server = server;
    admission->handshakes = (struct caller_set){
        .loop = &server->loop,
        .members = LIST_INITIALIZER(admission->handshakes.members),
        .limit = MOST_HANDSHAKES,
        .timeout_ms = server->config->handshake_timeout_ms,
        .size = sizeof(struct arrival),
        .on_ready = continue_handshake,
        .on_close = forget_arrival,
    };
}

void admission_start(struct admission *admission)
{
    port_start(&admission->port, on_accept);
}

void admission_close(struct admission *admission)
{
    port_close(&admission->port);
    caller_close_all(&admission->handshakes);
}
