/*
 * The worker's connection to its client. One thread receives; any may send. Sending blocks while
 * the client does not read, which is what keeps a slow reader from making the worker grow.
 */
#ifndef RPCD_WORKER_PEER_H
#define RPCD_WORKER_PEER_H

#include "rpcd/control.h"
#include "wire/channel.h"
#include "wire/waiter.h"

#include <pthread.h>
#include <stdatomic.h>

struct peer {
    struct channel *channel; /* NULL until a client has come */
    struct waiter waiter;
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

/* Returns NULL if no whole message has come yet, or the peer has failed. */
void *peer_try_receive(struct peer *peer, const ProtobufCMessageDescriptor *type);

/* Returns NULL if the peer has failed. The message lasts until the next. */
void *peer_receive(struct peer *peer, const ProtobufCMessageDescriptor *type);

/* A NULL `data` drops the bytes. Returns whether they all came. */
bool peer_receive_bulk(struct peer *peer, void *data, uint64_t size);

/* Returns 0, -EMSGSIZE, which leaves the connection as it was, or the peer's error. */
int peer_send(struct peer *peer, const Wire__Reply *reply);

/* Sends what kernels have printed, then the reply, then `size` bytes, which are `data` over and
 * over if `data_size` is less. */
void peer_send_results(struct peer *peer, const Wire__Reply *reply, const void *data,
                       size_t data_size, uint64_t size);

void peer_set_link_rate(struct peer *peer, uint64_t bytes_per_second);

/* With `sending` held: queues a piece of what kernels have printed. Returns false if there is none.
 */
bool peer_put_output(struct peer *peer);

#endif
