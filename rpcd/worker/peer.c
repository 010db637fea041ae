#include "rpcd/worker/peer.h"

#include "common/clock.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#define DEFAULT_HEARTBEAT_MS 1000

/* The socket's own buffers hold smaller frames. */
#define SMALLEST_FRAME (128 * KIB)
#define LARGEST_FRAME (256 * MIB)
#define WAITS_IN_A_FRAME 16
#define LOOK_FOR_INPUT_MS 20

void peer_init(struct peer *peer, uint32_t timeout_ms)
{
    *peer = (struct peer){
        .sending = PTHREAD_MUTEX_INITIALIZER,
        .arrived = PTHREAD_COND_INITIALIZER,
        .timeout_ms = timeout_ms,
        .heartbeat_ms = DEFAULT_HEARTBEAT_MS,
        .output = -1,
    };
}

int peer_attach(struct peer *peer, int fd, const struct order *order)
{
    /* Our heartbeats then find a broken path even while we are too busy to read. */
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &peer->timeout_ms, sizeof peer->timeout_ms);
    struct channel *channel = channel_open(fd, order->secure ? &order->secrets : NULL);
    if (!channel)
        return -ENOMEM;
    pthread_mutex_lock(&peer->sending);
    memcpy(peer->name, order->client, sizeof peer->name);
    waiter_init(&peer->waiter, fd);
    peer->channel = channel;
    pthread_cond_signal(&peer->arrived);
    pthread_mutex_unlock(&peer->sending);
    return 0;
}

void peer_await_client(struct peer *peer)
{
    pthread_mutex_lock(&peer->sending);
    while (!peer->channel)
        pthread_cond_wait(&peer->arrived, &peer->sending);
    pthread_mutex_unlock(&peer->sending);
}

void peer_stop_streaming(struct peer *peer)
{
    pump_stop(TAKE(peer->streaming.pump));
}

static void note_frame(struct peer *peer, size_t *largest, uint64_t size)
{
    struct streaming *streaming = &peer->streaming;
    if (size < SMALLEST_FRAME)
        return;
    *largest = (size_t)MIN(MAX(*largest, size), LARGEST_FRAME);
    streaming->waits_left = WAITS_IN_A_FRAME;
    if (!streaming->pump)
        streaming->pump = pump_start(peer->channel, &peer->sending);
}

/* With its commands and TLS's wrapping. */
static size_t room_for(size_t frame)
{
    return frame + frame / 64 + SMALLEST_FRAME;
}

void peer_step_away(struct peer *peer)
{
    struct streaming *streaming = &peer->streaming;
    streaming->is_lent = streaming->pump && streaming->waits_left > 0;
    if (!streaming->is_lent)
        return;
    streaming->waits_left--;
    pump_lend(streaming->pump, room_for(streaming->frame_in));
}

void peer_come_back(struct peer *peer)
{
    if (peer->streaming.is_lent)
        pump_reclaim(peer->streaming.pump);
    peer->streaming.is_lent = false;
}

static void await_for(struct peer *peer, short event, int timeout_ms)
{
    waiter_poll(&peer->waiter, &(struct pollfd){channel_fd(peer->channel), event, 0}, 1,
                timeout_ms);
}

/* There is no deadline here: the watch ends a worker whose client is silent. */
static void await(struct peer *peer, short event)
{
    await_for(peer, event, -1);
}

/* Waits if the channel said so, notes an error, and returns how many bytes moved. */
static size_t settle(struct peer *peer, ssize_t outcome, short event)
{
    if (outcome == -EAGAIN)
        await(peer, event);
    else if (outcome < 0)
        peer->error = (int)outcome;
    return (size_t)MAX(outcome, 0);
}

void *peer_try_receive(struct peer *peer, const ProtobufCMessageDescriptor *type)
{
    if (peer->error)
        return NULL;
    ProtobufCMessage *message;
    int result = channel_receive_message(peer->channel, type, &message);
    if (result < 0 && result != -EAGAIN)
        peer->error = result;
    return result == 0 ? message : NULL;
}

void *peer_receive(struct peer *peer, const ProtobufCMessageDescriptor *type)
{
    void *message;
    while (!(message = peer_try_receive(peer, type)) && !peer->error)
        await(peer, POLLIN);
    return message;
}

bool peer_receive_bulk(struct peer *peer, void *data, uint64_t size)
{
    if (data)
        note_frame(peer, &peer->streaming.frame_in, peer->streaming.uploaded += size);
    uint8_t dropped[64 * KIB];
    for (uint64_t done = 0; done < size && !peer->error;) {
        void *target = data ? (uint8_t *)data + done : dropped;
        size_t room = (size_t)(data ? size - done : MIN(size - done, sizeof dropped));
        done += settle(peer, channel_receive_bulk(peer->channel, target, room), POLLIN);
    }
    return !peer->error;
}

static void flush(struct peer *peer)
{
    int result;
    while ((result = channel_flush(peer->channel)) == -EAGAIN)
        await(peer, POLLOUT);
    settle(peer, result, POLLOUT);
}

int peer_send(struct peer *peer, const Wire__Reply *reply)
{
    pthread_mutex_lock(&peer->sending);
    int result = channel_put_message(peer->channel, &reply->base);
    if (result != -EMSGSIZE)
        settle(peer, result, POLLOUT);
    flush(peer);
    pthread_mutex_unlock(&peer->sending);
    return result < 0 ? result : peer->error;
}

bool peer_put_output(struct peer *peer)
{
    uint8_t text[32 * KIB];
    ssize_t count = peer->output < 0 ? 0 : read(peer->output, text, sizeof text);
    if (count <= 0)
        return false;
    Wire__Output output = WIRE__OUTPUT__INIT;
    output.text = (ProtobufCBinaryData){(size_t)count, text};
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.kind_case = WIRE__REPLY__KIND_OUTPUT;
    reply.output = &output;
    settle(peer, channel_put_message(peer->channel, &reply.base), POLLOUT);
    return true;
}

struct delivery {
    uint64_t began_ns;
    uint64_t waited_ns;
    bool is_settled; /* there is a backlog to put bytes in, or will be none */
};

/* As settle. A copy in the backlog pays only if there is other work, and the link is the limit. */
static size_t settle_delivery(struct peer *peer, struct delivery *delivery, ssize_t outcome)
{
    if (outcome != -EAGAIN || delivery->is_settled)
        return settle(peer, outcome, POLLOUT);
    uint64_t now_ns = clock_now_ns();
    delivery->is_settled = pump_has_input(peer->streaming.pump) &&
                           (channel_has_backlog(peer->channel) ||
                            2 * delivery->waited_ns > now_ns - delivery->began_ns);
    if (delivery->is_settled) {
        channel_allow_backlog(peer->channel, room_for(peer->streaming.frame_out));
    } else {
        await_for(peer, POLLOUT, LOOK_FOR_INPUT_MS);
        delivery->waited_ns += clock_now_ns() - now_ns;
    }
    return 0;
}

static void deliver(struct peer *peer, const uint8_t *data, size_t data_size, uint64_t size)
{
    struct channel *channel = peer->channel;
    if (size >= SMALLEST_FRAME || channel_has_backlog(channel))
        peer_step_away(peer);
    struct delivery delivery = {clock_now_ns(), .is_settled = !peer->streaming.is_lent};
    for (uint64_t done = 0; done < size && !peer->error;) {
        size_t offset = (size_t)(done % data_size);
        size_t part = (size_t)MIN(size - done, data_size - offset);
        done += settle_delivery(peer, &delivery, channel_send_bulk(channel, data + offset, part));
    }
    for (int result = -EAGAIN; result == -EAGAIN;)
        settle_delivery(peer, &delivery, result = channel_flush(channel));
    channel_allow_backlog(channel, 0);
    if (channel_has_backlog(channel))
        pump_push(peer->streaming.pump);
    peer_come_back(peer);
}

void peer_send_results(struct peer *peer, const Wire__Reply *reply, const void *data,
                       size_t data_size, uint64_t size)
{
    peer->streaming.uploaded = 0;
    note_frame(peer, &peer->streaming.frame_out, data_size);
    /* Before the lock, since the watch needs that to empty a full pipe. */
    fflush(stdout);
    pthread_mutex_lock(&peer->sending);
    while (!peer->error && peer_put_output(peer))
        flush(peer);
    settle(peer, channel_put_message(peer->channel, &reply->base), POLLOUT);
    deliver(peer, data, data_size, size);
    pthread_mutex_unlock(&peer->sending);
}

void peer_set_link_rate(struct peer *peer, uint64_t bytes_per_second)
{
    pthread_mutex_lock(&peer->sending);
    channel_set_link_rate(peer->channel, bytes_per_second);
    pthread_mutex_unlock(&peer->sending);
}
