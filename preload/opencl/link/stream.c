#include "preload/opencl/link/stream.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/list.h"
#include "common/macros.h"
#include "common/random.h"
#include "common/thread.h"
#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/session.h"
#include "wire/channel.h"
#include "wire/protocol.h"

/* Enough commands to fill a few packets, and few enough that the device starts early. */
#define FLUSH_BYTES (4 * KIB)

/* The ledger stays small because a sync goes out this often, and a sender this far ahead waits. */
#define SYNC_EVERY 8192
#define MOST_UNSETTLED 32768

#define MOST_RELEASES_AT_ONCE 4096
#define LONGEST_TICK_MS 250
#define WAITING_TICK_MS 50
#define LONGEST_HEARTBEAT_MS 600

/* No server is late while commands or data have moved this recently. It is well over the time
 * within which a live worker is heard. */
#define LEAST_PATIENCE_NS (1050 * NS_PER_MS)
#define LEAST_PROGRESS_BYTES (4 * KIB)
/* Sent bytes may lie in buffers along the way. */
#define MOST_BUFFERED_BYTES (16 * MIB)

/* A poll that lasts this long has slept, so what ends it has only just arrived. */
#define SLEPT_NS (30 * NS_PER_US)

int stream_init(struct stream *stream)
{
    *stream = (struct stream){0};
    int result = bell_open(&stream->bell);
    if (result < 0)
        return result;
    pthread_cond_init(&stream->changed, NULL);
    return 0;
}

static void forget_early(struct stream *stream)
{
    while (stream->early_count)
        protobuf_c_message_free_unpacked(stream->early[--stream->early_count], NULL);
}

static void close_channel(struct stream *stream)
{
    if (descriptor_is_open(&stream->socket))
        channel_close(TAKE(stream->channel));
    else
        channel_forget(TAKE(stream->channel));
    stream->socket = (struct descriptor){0};
}

void stream_destroy(struct stream *stream)
{
    forget_early(stream);
    free(stream->early);
    free(stream->released);
    close_channel(stream);
    bell_close(&stream->bell);
    pthread_cond_destroy(&stream->changed);
}

static bool connected(const struct session *session)
{
    return session->stream.channel && !session->fault;
}

static void fail(struct session *session, int code)
{
    session_fail(session, code, "%s", channel_strerror(code));
}

/* Ask before each use of the socket. */
static bool owns_socket(struct session *session)
{
    if (descriptor_is_open(&session->stream.socket))
        return true;
    session_fail(session, -EBADF, "the program has closed the connection's descriptor");
    return false;
}

static uint64_t heartbeat_ms(const struct session *session)
{
    return MIN(MAX(session->home->timeout_ns / NS_PER_MS / 5, 1), LONGEST_HEARTBEAT_MS);
}

/* How long we may stay silent. */
static uint64_t quiet_ms(const struct session *session)
{
    uint64_t allowed = session->welcome ? session->welcome->limits->client_timeout_ms : 0;
    return allowed ? MAX(allowed / 4, 10) : 1000;
}

uint64_t stream_tick_ms(const struct session *session)
{
    uint64_t tick = MIN(heartbeat_ms(session), LONGEST_TICK_MS);
    return session->state == SESSION_CONNECTING ? tick : MIN(tick, quiet_ms(session));
}

void stream_attach(struct session *session, struct channel *channel, struct descriptor socket)
{
    struct stream *stream = &session->stream;
    stream->channel = channel;
    stream->socket = socket;
    channel_time_arrivals(channel);
    waiter_init(&stream->waiter, channel_fd(channel));
    stream->counted_sent = stream->counted_received = 0;
    stream->heard_ns = stream->spoke_ns = session->gauge.greeted_ns = clock_now_ns();

    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.oldest_version = WIRE_OLDEST_VERSION;
    hello.newest_version = WIRE_VERSION;
    hello.heartbeat_ms = (uint32_t)heartbeat_ms(session);
    hello.program = program_invocation_short_name;
    int result = channel_put_message(channel, &hello.base);
    for (size_t i = 0; result == 0 && i < stream->early_count; i++)
        result = channel_put_message(channel, stream->early[i]);
    if (result < 0)
        fail(session, result);
    stream_flush(session);
}

void stream_detach(struct session *session)
{
    close_channel(&session->stream);
    session->fault = 0;
}

void stream_welcome(struct session *session)
{
    forget_early(&session->stream);
}

void stream_hang_up(struct session *session)
{
    /* A waiter may be polling the descriptor, so it is closed only with the session. */
    if (session->stream.channel && descriptor_is_open(&session->stream.socket))
        shutdown(channel_fd(session->stream.channel), SHUT_RDWR);
    stream_notify(session);
}

void stream_abandon(struct stream *stream)
{
    stream->channel = NULL;
    stream->polling = false;
    pthread_cond_init(&stream->changed, NULL);
}

void stream_notify(struct session *session)
{
    pthread_cond_broadcast(&session->stream.changed);
    if (session->stream.polling)
        bell_ring(&session->stream.bell);
}

/* ---- Signs of life ---- */

/* Adds to `total` what `count` has grown by, and returns whether it has. */
static bool tally(_Atomic uint64_t *total, uint64_t *counted, uint64_t count)
{
    if (count == *counted)
        return false;
    atomic_fetch_add_explicit(total, count - *counted, memory_order_relaxed);
    *counted = count;
    return true;
}

static void count_traffic(struct session *session, uint64_t now_ns)
{
    struct stream *stream = &session->stream;
    struct session_home *home = session->home;
    if (tally(&home->bytes_sent, &stream->counted_sent, channel_bytes_sent(stream->channel)))
        stream->spoke_ns = now_ns;
    if (tally(&home->bytes_received, &stream->counted_received,
              channel_bytes_received(stream->channel)))
        stream->heard_ns = now_ns;
    uint64_t moved = stream->counted_sent + stream->counted_received;
    if (moved - stream->progress_bytes >= LEAST_PROGRESS_BYTES)
        stream->progress_ns = now_ns;
    if (moved - stream->progress_bytes >= LEAST_PROGRESS_BYTES ||
        now_ns - stream->progress_ns > LEAST_PATIENCE_NS)
        stream->progress_bytes = moved;
}

static void push(struct session *session)
{
    if ((channel_queued(session->stream.channel) || session->stream.flushing) &&
        !owns_socket(session))
        return;
    int result = channel_flush(session->stream.channel);
    session->stream.flushing = result == -EAGAIN;
    if (result < 0 && result != -EAGAIN) {
        /* The server's last words explain more than a broken pipe does. */
        replies_receive(session, false);
        fail(session, result);
    }
}

void stream_keep_alive(struct session *session)
{
    struct stream *stream = &session->stream;
    uint64_t now_ns = clock_now_ns();
    count_traffic(session, now_ns);
    if (now_ns - stream->spoke_ns >= quiet_ms(session) * NS_PER_MS) {
        channel_put_heartbeat(stream->channel);
        /* A failure will show on the receiving side, which may be our caller. */
        stream->flushing = channel_flush(stream->channel) == -EAGAIN;
        stream->spoke_ns = now_ns;
    }
}

static void receive(struct session *session, bool prompt)
{
    /* Read first: if this process was stopped in between, the server was not silent. */
    uint64_t looked_ns = clock_now_ns();
    if (!owns_socket(session))
        return;
    if (replies_receive(session, prompt))
        stream_notify(session);
    stream_keep_alive(session);
    if (looked_ns > session->stream.heard_ns + session->home->timeout_ns)
        session_fail(session, -ETIMEDOUT, "it has been silent for %ju ms",
                     (uintmax_t)(session->home->timeout_ns / NS_PER_MS));
}

/* The latest deadline of the lanes that have work out, or UINT64_MAX. */
static uint64_t deadline_of(const struct session *session)
{
    uint64_t deadline_ns = 0;
    list_for_each (struct lane, lane, &session->lanes, link) {
        if (lane->last_settled < lane->last_sent)
            deadline_ns = MAX(deadline_ns, lane->deadline_ns);
    }
    return deadline_ns ? deadline_ns : UINT64_MAX;
}

/* Closing the socket is what keeps a late reply out of the program's memory. */
static void give_up_if_late(struct session *session, uint64_t looked_ns)
{
    const struct stream *stream = &session->stream;
    if (session->fault || looked_ns < stream->progress_ns + LEAST_PATIENCE_NS ||
        looked_ns < deadline_of(session))
        return;
    double rate = session->gauge.link.up_bytes_per_s;
    double in_transit =
        (double)MIN(stream->counted_sent - stream->confirmed_sent, MOST_BUFFERED_BYTES);
    if (clock_seconds(looked_ns - stream->progress_ns - LEAST_PATIENCE_NS) <
        2 * in_transit / (rate > 0 ? rate : UNMEASURED_BYTES_PER_S))
        return;
    session->was_late = true;
    session->was_wedged =
        stream->heard_ns + LEAST_PATIENCE_NS > looked_ns && stream->heard_ns > stream->progress_ns;
    session_fail(session, session->was_wedged ? -ETIME : -ETIMEDOUT, "it is late, and %s",
                 session->was_wedged ? "its device may be stuck" : "silent");
}

static void receive_awaited(struct session *session, bool prompt)
{
    uint64_t looked_ns = clock_now_ns();
    receive(session, prompt);
    give_up_if_late(session, looked_ns);
}

static int waiting_tick_ms(const struct session *session)
{
    return (int)MIN(stream_tick_ms(session),
                    deadline_of(session) == UINT64_MAX ? LONGEST_TICK_MS : WAITING_TICK_MS);
}

/* ---- Sending ---- */

static void stall(struct session *session, bool sending)
{
    struct pollfd socket = {channel_fd(session->stream.channel),
                            sending ? POLLIN | POLLOUT : POLLIN, 0};
    uint64_t start_ns = clock_now_ns();
    waiter_poll(&session->stream.waiter, &socket, 1, waiting_tick_ms(session));
    if (socket.revents != POLLOUT)
        receive_awaited(session, clock_now_ns() - start_ns > SLEPT_NS);
}

static int keep_early(struct stream *stream, const Wire__Command *command)
{
    if (ARRAY_RESERVE(stream->early, stream->early_capacity, stream->early_count + 1) < 0)
        return -ENOMEM;
    stream->early[stream->early_count] = channel_copy_message(&command->base);
    if (!stream->early[stream->early_count])
        return -ENOMEM;
    stream->early_count++;
    return 0;
}

cl_int stream_put(struct session *session, Wire__Command *command, struct entry entry)
{
    struct stream *stream = &session->stream;
    if (session_is_lost(session))
        return ERROR_SERVER_LOST;
    command->sequence = session->ledger.next;
    int result = ledger_reserve(&session->ledger);
    if (result == 0 && session->state == SESSION_CONNECTING)
        result = keep_early(stream, command);
    if (result < 0)
        return CL_OUT_OF_HOST_MEMORY;
    if (connected(session) && (result = channel_put_message(stream->channel, &command->base)) < 0)
        fail(session, result);
    ledger_add(&session->ledger, entry);
    if (entry.kind == ENTRY_READ || entry.kind == ENTRY_SYNC || entry.on_trial)
        stream->progress_ns = clock_now_ns();
    return session_is_lost(session) ? ERROR_SERVER_LOST : CL_SUCCESS;
}

static cl_int put_sync(struct session *session, struct entry entry)
{
    Wire__Sync sync = WIRE__SYNC__INIT;
    Wire__Command command = WIRE_COMMAND(SYNC, sync, &sync);
    entry.kind = ENTRY_SYNC;
    cl_int status = stream_put(session, &command, entry);
    if (status == CL_SUCCESS)
        session->stream.sync_due = false;
    return status;
}

/* Random bytes for a probe, as far as the socket takes them. */
static void pad(struct session *session)
{
    struct stream *stream = &session->stream;
    uint64_t noise[KIB], state = stream->padding;
    while (stream->padding && connected(session) && owns_socket(session)) {
        for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
            noise[i] = random_next(&state);
        ssize_t taken =
            channel_send_bulk(stream->channel, noise, MIN(stream->padding, sizeof noise));
        if (taken == -EAGAIN)
            return;
        if (taken < 0)
            fail(session, (int)taken);
        else
            stream->padding -= (size_t)taken;
    }
}

/* Queues what is owed, and returns false if the socket must take some padding first. */
static bool pay_debts(struct session *session)
{
    struct stream *stream = &session->stream;
    if (stream->padding)
        pad(session);
    if (stream->padding && connected(session))
        return false;

    while (stream->released_count) {
        Wire__Release release = WIRE__RELEASE__INIT;
        release.n_ids = MIN(stream->released_count, MOST_RELEASES_AT_ONCE);
        stream->released_count -= release.n_ids;
        release.ids = stream->released + stream->released_count;
        stream_put(session, &WIRE_COMMAND(RELEASE, release, &release), (struct entry){0});
    }
    if (session->gauge.link_due)
        gauge_tell_server(session);
    const struct ledger *ledger = &session->ledger;
    if (stream->sync_due || ledger->next - MAX(ledger->last_sync, ledger->first) >= SYNC_EVERY)
        put_sync(session, (struct entry){0});
    return true;
}

void stream_flush(struct session *session)
{
    if (!connected(session))
        return;
    pay_debts(session);
    if (connected(session))
        push(session);
    count_traffic(session, clock_now_ns());
}

void stream_stall(struct session *session)
{
    stream_flush(session);
    if (connected(session))
        stall(session, session->stream.flushing || session->stream.padding);
}

static bool congested(const struct session *session)
{
    return connected(session) && session->state != SESSION_CONNECTING &&
           (channel_queued(session->stream.channel) >= FLUSH_BYTES || session->stream.padding ||
            ledger_size(&session->ledger) >= MOST_UNSETTLED);
}

static void make_room(struct session *session)
{
    if (congested(session))
        stream_poll(session);
    while (congested(session)) {
        stall(session, session->stream.flushing || session->stream.padding);
        stream_flush(session);
    }
    pay_debts(session);
}

cl_int stream_send(struct session *session, Wire__Command *command, struct entry entry)
{
    make_room(session);
    return stream_put(session, command, entry);
}

cl_int stream_send_sync(struct session *session, struct entry entry)
{
    make_room(session);
    return put_sync(session, entry);
}

cl_int stream_send_bytes(struct session *session, const void *bytes, size_t size)
{
    const char *rest = bytes;
    if (connected(session))
        owns_socket(session);
    while (size && connected(session)) {
        ssize_t taken = channel_send_bulk(session->stream.channel, rest, size);
        if (taken >= 0) {
            rest += taken;
            size -= (size_t)taken;
        } else if (taken == -EAGAIN) {
            stall(session, true);
        } else {
            replies_receive(session, false);
            fail(session, (int)taken);
        }
    }
    return connected(session) ? CL_SUCCESS : ERROR_SERVER_LOST;
}

cl_int stream_send_box(struct session *session, const void *base, const struct box *box)
{
    cl_int status = CL_SUCCESS;
    for (size_t done = 0, size; status == CL_SUCCESS && done < box_bytes(box); done += size) {
        size_t offset = box_run(box, done, &size);
        status = stream_send_bytes(session, (const char *)base + offset, size);
    }
    return status;
}

void stream_release_later(struct session *session, uint64_t name)
{
    struct stream *stream = &session->stream;
    /* Without memory for the note, the object stays on the server until the session ends. */
    if (!session_is_lost(session) &&
        ARRAY_RESERVE(stream->released, stream->released_capacity, stream->released_count + 1) == 0)
        stream->released[stream->released_count++] = name;
}

bool stream_is_idle(const struct session *session)
{
    return connected(session) && !session->stream.padding && !session->stream.flushing &&
           session->ledger.awaited == 0;
}

/* ---- Waiting ---- */

void stream_poll(struct session *session)
{
    stream_flush(session);
    if (connected(session) && session->state != SESSION_CONNECTING)
        receive(session, false);
}

void stream_wait(struct session *session, uint64_t until_ns)
{
    struct stream *stream = &session->stream;
    bool was_lost = session_is_lost(session);
    stream_flush(session);
    if (!was_lost && session_is_lost(session))
        return;
    if (was_lost || session->state == SESSION_CONNECTING || stream->polling) {
        if (stream_lacks_attention(session))
            session->home->summon(session->home);
        thread_wait_until(&stream->changed, &session->lock,
                          MIN(until_ns, clock_now_ns() + NS_PER_S));
        return;
    }

    bool sending = stream->flushing || stream->padding;
    struct pollfd watched[] = {
        {channel_fd(stream->channel), sending ? POLLIN | POLLOUT : POLLIN, 0},
        {stream->bell.heard.fd, POLLIN, 0},
    };
    uint64_t start_ns = clock_now_ns(),
             left_ms = (until_ns - MIN(until_ns, start_ns)) / NS_PER_MS + 1;
    int timeout_ms = (int)MIN(left_ms, (uint64_t)waiting_tick_ms(session));
    stream->polling = true;
    pthread_mutex_unlock(&session->lock);
    waiter_poll(&stream->waiter, watched, ARRAY_SIZE(watched), timeout_ms);
    bool slept = clock_now_ns() - start_ns > SLEPT_NS;
    pthread_mutex_lock(&session->lock);
    stream->polling = false;

    if (watched[1].revents && !bell_is_open(&stream->bell))
        session_fail(session, -EBADF, "the program has closed a descriptor of ours");
    else if (watched[1].revents)
        bell_silence(&stream->bell);
    if (connected(session))
        receive_awaited(session, slept);
    pthread_cond_broadcast(&stream->changed); /* another waiter may have to take over the socket */
}

/* The poll events that nobody but the pool's thread would see. */
static int unattended(struct session *session)
{
    struct stream *stream = &session->stream;
    const struct ledger *ledger = &session->ledger;
    if (!connected(session))
        return 0;
    if (ledger->reads == 0)
        stream->reads_flushed = false;
    bool listening = !session->greeting || stream->reads_flushed || !list_empty(&session->asking) ||
                     session->gauge.probing;
    bool sending = stream->flushing || stream->padding || stream->sync_due;
    return (listening && !stream->polling ? POLLIN : 0) | (sending ? POLLOUT : 0);
}

int stream_attend(struct session *session, bool prompt)
{
    if (connected(session))
        receive(session, prompt);
    gauge_probe(session);
    stream_flush(session);
    return session->stream.attended = unattended(session);
}

bool stream_lacks_attention(struct session *session)
{
    int lacking = unattended(session) & ~session->stream.attended;
    session->stream.attended |= lacking;
    return lacking || gauge_can_probe(session);
}
