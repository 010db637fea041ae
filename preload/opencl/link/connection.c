#include "preload/opencl/link/connection.h"

#include "common/clock.h"
#include "preload/opencl/link/lookup.h"
#include "wire/address.h"
#include "wire/channel.h"
#include "wire/handshake.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>

/* A server that sends heartbeats but no welcome gets this many timeouts to start its worker. */
#define WELCOME_TIMEOUTS 12
#define BUSY_RETRY_MS 20

static void watch(struct connection *connection, int events)
{
    /* Watching for a hang-up alone does not wake this thread when replies arrive. */
    connection->events = POLLRDHUP | events;
}

static void call_again(struct connection *connection, uint64_t after_ms)
{
    connection->due_ns = clock_now_ns() + after_ms * NS_PER_MS;
}

/* An open socket belongs to the session's channel. */
static void leave_socket(struct connection *connection)
{
    connection->events = 0;
    handshake_free(TAKE(connection->handshake));
    if (connection->phase != CONNECTION_OPEN)
        descriptor_close(&connection->socket);
    connection->socket = (struct descriptor){0};
}

static void report(struct connection *connection, enum session_state state)
{
    if (state != connection->reported) {
        connection->reported = state;
        connection->listener(connection, state);
    }
}

static void end(struct connection *connection)
{
    leave_socket(connection);
    lookup_release(TAKE(connection->lookup));
    connection->phase = CONNECTION_FREE;
    struct session *session = atomic_exchange(&connection->session, NULL);
    /* The pool hears first, so that whoever the loss wakes finds the warning given. */
    report(connection, SESSION_LOST);
    session_enter(session);
    if (!session_is_lost(session))
        session_lose(session);
    session_leave(session);
    session_release(session);
}

static uint64_t timeout_ns(const struct connection *connection)
{
    const struct session *session = connection->session;
    return session->home->timeout_ns;
}

static void enter_phase(struct connection *connection, enum connection_phase phase)
{
    connection->phase = phase;
    connection->began_ns = clock_now_ns();
    connection->due_ns = connection->began_ns + timeout_ns(connection);
}

static bool overdue(const struct connection *connection, uint64_t timeouts)
{
    return clock_now_ns() - connection->began_ns >= timeouts * timeout_ns(connection);
}

static int dial(struct connection *connection, const struct addrinfo *address)
{
    enter_phase(connection, CONNECTION_DIALLING);
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int result = fd < 0 ? -errno : descriptor_adopt(&connection->socket, fd);
    if (result < 0)
        return result;
    fd = connection->socket.fd;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
        return -errno;
    watch(connection, POLLOUT);
    return 0;
}

/* Of several addresses' failures, a server's own word tells more than a closed port. */
static void note_fault(struct connection *connection, int fault, const char *cause)
{
    if (connection->fault && connection->phase == CONNECTION_DIALLING)
        return;
    connection->fault = fault;
    error_format(&connection->cause, "%s", cause);
}

static void note_errno(struct connection *connection, int fault)
{
    char text[128];
    note_fault(connection, fault,
               fault == -ECONNREFUSED ? "connection refused; is rpcd listening there?"
                                      : strerror_r(-fault, text, sizeof text));
}

static void try_next_address(struct connection *connection)
{
    while (connection->tried < connection->lookup->count) {
        leave_socket(connection);
        int result = dial(
            connection, lookup_address(connection->lookup, connection->turn + connection->tried++));
        if (result == 0)
            return;
        note_errno(connection, result);
    }
    end(connection);
}

static void finish_resolving(struct connection *connection)
{
    const struct lookup *lookup = connection->lookup;
    if (lookup && !lookup->done && !overdue(connection, 1))
        return;
    if (lookup && lookup->done && lookup->code == 0) {
        try_next_address(connection);
        return;
    }
    int code = !lookup ? EAI_MEMORY : lookup->done ? lookup->code : EAI_AGAIN;
    connection->fault = error_set(&connection->cause, -EHOSTUNREACH, "unknown host \"%s\": %s",
                                  connection->address->host, gai_strerror(code));
    end(connection);
}

/* The steps below return 0 to wait or to go on, or a negative errno to give the address up. */

static int finish_dialling(struct connection *connection)
{
    struct pollfd socket = {connection->socket.fd, POLLOUT, 0};
    int code = ETIMEDOUT;
    if (poll(&socket, 1, 0) > 0)
        getsockopt(socket.fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    else if (!overdue(connection, 1))
        return 0;
    if (code == 0 && !(connection->handshake = handshake_start_client(socket.fd, connection->key)))
        code = ENOMEM;
    if (code)
        note_errno(connection, -code);
    else
        enter_phase(connection, CONNECTION_SHAKING_HANDS);
    return -code;
}

static int shake_hands(struct connection *connection)
{
    struct error error;
    int result = handshake_step(connection->handshake, &error);
    if (result > 0 && overdue(connection, 1))
        result = error_set(&error, -ETIMEDOUT, "it does not answer the handshake");
    if (result < 0) {
        note_fault(connection, result, error.message);
        return result;
    }
    if (result > 0) {
        watch(connection, result);
        return 0;
    }

    uint64_t handshake_ns = connection->key ? clock_now_ns() - connection->began_ns : 0;
    connection->events = 0;
    enter_phase(connection, CONNECTION_OPEN);
    struct channel *channel =
        channel_open(connection->socket.fd, handshake_secrets(connection->handshake));
    uint64_t stamp = handshake_stamp(connection->handshake);
    handshake_free(TAKE(connection->handshake));
    if (!channel) {
        note_errno(connection, -ENOMEM);
        return -ENOMEM;
    }
    struct session *session = connection->session;
    SESSION_GUARD(session);
    session->gauge.handshake_ns = handshake_ns;
    stream_attach(session, channel, connection->socket);
    session_foresee(session, stamp);
    return 0;
}

static int attend(struct connection *connection, bool prompt)
{
    struct session *session = connection->session;
    if (!session_try_enter(session)) {
        /* Whoever has the lock for so long is sending, and looks after the socket meanwhile. */
        connection->events = 0;
        call_again(connection, BUSY_RETRY_MS);
        return 0;
    }
    int events = stream_attend(session, prompt);
    if (!session->greeting && overdue(connection, WELCOME_TIMEOUTS))
        session_fail(session, -ETIMEDOUT, "it does not answer the greeting");
    /* The two references are ours and session_try_enter's. */
    if (session->state == SESSION_DRAINING && connection->reported == SESSION_DRAINING &&
        session->references == 2)
        session_lose(session);

    int fault = session->fault;
    enum session_state state = session->state;
    if (fault) {
        note_fault(connection, fault, session->cause.message);
        leave_socket(connection);
        if (state == SESSION_CONNECTING)
            stream_detach(session);
        else
            connection->tried = SIZE_MAX;
    }
    bool welcomed = session->welcome;
    session_leave(session);

    if (welcomed && connection->reported == SESSION_CONNECTING)
        report(connection, SESSION_READY);
    if (!fault) {
        watch(connection, events);
        call_again(connection, stream_tick_ms(session));
        report(connection, state);
    }
    return fault;
}

void connection_attend(struct connection *connection, bool prompt)
{
    int result = 0;
    if (connection->phase == CONNECTION_RESOLVING)
        finish_resolving(connection);
    if ((connection->phase == CONNECTION_DIALLING ||
         connection->phase == CONNECTION_SHAKING_HANDS) &&
        !descriptor_is_open(&connection->socket))
        note_errno(connection, result = -EBADF);
    if (result == 0 && connection->phase == CONNECTION_DIALLING)
        result = finish_dialling(connection);
    if (result == 0 && connection->phase == CONNECTION_SHAKING_HANDS)
        result = shake_hands(connection);
    if (result == 0 && connection->phase == CONNECTION_OPEN)
        result = attend(connection, prompt);
    if (result < 0)
        try_next_address(connection);
}

void connection_start(struct connection *connection, struct session *session, size_t turn)
{
    connection->session = session;
    connection->reported = SESSION_CONNECTING;
    connection->turn = turn;
    connection->tried = 0;
    connection->fault = 0;
    enter_phase(connection, CONNECTION_RESOLVING);
    connection->lookup = lookup_start(connection->address, session->home);
    connection_attend(connection, false);
}

void connection_abandon(struct connection *connection)
{
    descriptor_close(&connection->socket);
    if (connection->session)
        session_abandon(connection->session);
}
