/*
 * A session's socket. All reading and writing is non-blocking and done under the lock, by whichever
 * thread is there. A thread that waits to send keeps the lock, so that nothing comes between a
 * message and its bytes, and receives meanwhile. A thread that waits for a reply lets go of it.
 */
#ifndef PRELOAD_OPENCL_LINK_STREAM_H
#define PRELOAD_OPENCL_LINK_STREAM_H

#include <pthread.h>

#include "preload/opencl/api/descriptor.h"
#include "preload/opencl/link/ledger.h"
#include "wire/eoffload.pb-c.h"
#include "wire/waiter.h"

struct channel;
struct session;

struct stream {
    struct channel *channel;  /* NULL until a handshake has ended */
    struct descriptor socket; /* the channel's */

    /* Copies of what was sent before the welcome, for the next address if this one refuses. */
    ProtobufCMessage **early;
    size_t early_count;
    size_t early_capacity;

    /* Owed to the server ahead of the next command. */
    size_t padding;
    uint64_t *released;
    size_t released_count;
    size_t released_capacity;
    bool sync_due;

    bool flushing;      /* the socket has not taken all that should go now */
    bool reads_flushed; /* the program expects its reads to go on without it */
    int attended;       /* the poll events that the pool's thread watches for */

    /* One waiter polls the socket and the bell; the others sleep on `changed`. */
    bool polling;
    struct waiter waiter;
    struct bell bell;
    pthread_cond_t changed;

    uint64_t heard_ns;
    uint64_t spoke_ns;
    uint64_t counted_sent;
    uint64_t counted_received;

    /* What tells a late server from a slow link. */
    uint64_t progress_ns; /* when a command was last sent, or data last moved */
    uint64_t progress_bytes;
    uint64_t confirmed_sent; /* bytes that are known to have arrived */
};

/* A Wire__Command of one kind: WIRE_COMMAND(SYNC, sync, &sync). */
#define WIRE_COMMAND(KIND, field, message)                                        \
    ((Wire__Command){.base = PROTOBUF_C_MESSAGE_INIT(&wire__command__descriptor), \
                     .kind_case = WIRE__COMMAND__KIND_##KIND,                     \
                     .field = (message)})

/* Returns 0 or a negative errno. */
int stream_init(struct stream *stream);
void stream_destroy(struct stream *stream);

/* Takes over `channel`, which is on `socket`, and greets the server. */
void stream_attach(struct session *session, struct channel *channel, struct descriptor socket);

/* Closes a connecting session's channel and forgets its fault, so that another may be attached. */
void stream_detach(struct session *session);

void stream_welcome(struct session *session);
void stream_hang_up(struct session *session);
void stream_abandon(struct stream *stream);

/* Numbers the command, queues it, and enters it in the ledger. May wait for room. */
cl_int stream_send(struct session *session, Wire__Command *command, struct entry entry);

/* The same without waiting, for when stream_is_idle() or a command's bytes have just gone. */
cl_int stream_put(struct session *session, Wire__Command *command, struct entry entry);

/* Sends the bytes that follow a command. */
cl_int stream_send_bytes(struct session *session, const void *bytes, size_t size);
cl_int stream_send_box(struct session *session, const void *base, const struct box *box);

/* Asks the server to say when all that was sent has run. */
cl_int stream_send_sync(struct session *session, struct entry entry);

void stream_release_later(struct session *session, uint64_t name);

/* Whether nothing is waiting to go and no answer is outstanding. */
bool stream_is_idle(const struct session *session);

/* Sends what is queued, as far as the socket takes it now; the pool's thread does the rest. */
void stream_flush(struct session *session);

/* Flushes, and takes the replies that have come. */
void stream_poll(struct session *session);

/* Flushes, and waits until something may have changed. Call it in a loop that ends on loss. */
void stream_wait(struct session *session, uint64_t until_ns);

/* The same, but keeps the lock. Wait only for what needs no other thread. */
void stream_stall(struct session *session);

/* Wakes the waiters, after a change that they may be waiting for. */
void stream_notify(struct session *session);

/* Counts the traffic, and sends a heartbeat if one is due. */
void stream_keep_alive(struct session *session);

/* How often stream_attend must be called. Needs no lock. */
uint64_t stream_tick_ms(const struct session *session);

/* The pool's turn. `prompt` says that the socket woke it. Returns the poll events to call again
 * on. */
int stream_attend(struct session *session, bool prompt);

/* Whether the pool's thread must be summoned; if so, that is taken as done. */
bool stream_lacks_attention(struct session *session);

#endif
