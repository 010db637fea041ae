/*
 * The worker's connection to its client. One thread receives; any may send. Sending blocks while
 * the client does not read, which is what keeps a slow reader from making the worker grow by more
 * than a frame each way.
 */
#ifndef RPCD_WORKER_PEER_H
#define RPCD_WORKER_PEER_H

#include "rpcd/control.h"
#include "rpcd/worker/pump.h"
#include "wire/channel.h"
#include "wire/waiter.h"

#include <pthread.h>
#include <stdatomic.h>

/* What the latest transfers say of a stream of frames. It is the receiving thread's. */
struct streaming {
    struct pump *pump; /* NULL until the first large transfer */
    uint64_t uploaded; /* since the last results */
    size_t frame_in;   /* the most that came between two results */
    size_t frame_out;
    unsigned waits_left; /* until the stream counts as over */
    bool is_lent;
};

struct peer {
    struct channel *channel; /* NULL until a client has come */
    struct waiter waiter;
    struct streaming streaming;
    char name[ADDRESS_TEXT_SIZE];
    pthread_mutex_t sending;
    pthread_cond_t arrived;
    uint32_t timeout_ms;
    _Atomic uint32_t heartbeat_ms;
    _Atomic bool greeted; /* the Welcome has gone */
    _Atomic int error;    /* once set, all else fails */
    int output;           /* where what kernels print can be read, or -1 */
};

void peer_init(struct peer *peer, uint32_t timeout_ms);

/* Takes over the socket. Returns 0 or -ENOMEM. */
int peer_attach(struct peer *peer, int fd, const struct order *order);
void peer_await_client(struct peer *peer);

/* Call before closing the channel. */
void peer_stop_streaming(struct peer *peer);

/* Around a wait for the device or the disk, so that the client can go on sending meanwhile. */
void peer_step_away(struct peer *peer);
void peer_come_back(struct peer *peer);

/* Returns NULL if no whole message has come yet, or the peer has failed. */
void *peer_try_receive(struct peer *peer, const ProtobufCMessageDescriptor *type);

/* Returns NULL if the peer has failed. The message lasts until the next. */
void *peer_receive(struct peer *peer, const ProtobufCMessageDescriptor *type);

/* A NULL `data` drops the bytes. Returns whether they all came. */
bool peer_receive_bulk(struct peer *peer, void *data, uint64_t size);

/* Returns 0, -EMSGSIZE, which leaves the connection as it was, or the peer's error. */
int peer_send(struct peer *peer, const Wire__Reply *reply);

/* Sends what kernels have printed, then the reply, then `size` bytes, which are `data` over and
 * over if `data_size` is less. If more commands are waiting, the last bytes may follow later. */
void peer_send_results(struct peer *peer, const Wire__Reply *reply, const void *data,
                       size_t data_size, uint64_t size);

void peer_set_link_rate(struct peer *peer, uint64_t bytes_per_second);

/* With `sending` held: queues a piece of what kernels have printed. Returns false if there is none.
 */
bool peer_put_output(struct peer *peer);

#endif
