#include "rpcd/listener/admission.h"

#include "rpcd/listener/server.h"
#include "wire/handshake.h"

#include <errno.h>
#include <fcntl.h>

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

void admission_complain(struct admission *admission, const char *address, const char *cause)
{
    uint64_t now = uv_now(admission->handshakes.loop);
    if (now - admission->complaints_since_ms > 60000) {
        admission->complaints_since_ms = now;
        admission->complaints = 0;
    }
    log_write(admission->complaints++ < COMPLAINTS_PER_MINUTE ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
              "refused %s: %s", address, cause);
}

static void complain(const struct arrival *arrival, const char *cause)
{
    admission_complain(&server_of(arrival)->admission, arrival->address, cause);
}

static void part(struct arrival *arrival)
{
    struct server *server = server_of(arrival);
    caller_part(&server->parting, caller_detach(&arrival->caller));
}

static void admit(struct arrival *arrival)
{
    lobby_enter(&server_of(arrival)->lobby, fcntl(arrival->caller.fd, F_DUPFD_CLOEXEC, 0),
                arrival->address, handshake_secrets(arrival->handshake),
                handshake_key_id(arrival->handshake));
    caller_close(&arrival->caller);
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

/* Not to a client that may be turned away, which should go on to its next address. */
static uint64_t foretell_stamp(void *context, const char *key_id)
{
    const struct server *server = context;
    size_t expected =
        server->pool.clients + server->lobby.count + server->admission.handshakes.count;
    return expected <= server->config->clients ? pool_next_stamp(&server->pool, key_id) : 0;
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
    if (arrival->handshake)
        handshake_foretell(arrival->handshake, foretell_stamp, server);
    else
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
