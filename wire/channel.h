/*
 * Messages, bulk bytes and heartbeats over one connection.
 *
 * Nothing here blocks or raises SIGPIPE: after -EAGAIN, poll the socket and call again. The sending
 * and the receiving half share nothing, so each may be used by one thread at a time. A client that
 * waits to send must go on receiving, or both ends may wait for ever.
 *
 * Any other negative errno means that the connection is lost: -ECONNRESET if the peer hung up,
 * -EBADMSG if it sent nonsense, -EMSGSIZE if it sent too large a message.
 */
#ifndef WIRE_CHANNEL_H
#define WIRE_CHANNEL_H

#include "wire/protocol.h"
#include "wire/record.h"

struct channel;

/* Takes over `fd`, even if it fails, which returns NULL. `secrets` is NULL for plain TCP. */
struct channel *channel_open(int fd, const struct record_secrets *secrets);

/* Closes the descriptor and sends nothing, so a forked child may call it. Accepts NULL. */
void channel_close(struct channel *channel);

/* The same, but leaves the descriptor alone. */
void channel_forget(struct channel *channel);

int channel_fd(const struct channel *channel);

/* Words for an errno that a channel returned. */
const char *channel_strerror(int code);

/* What has passed through the socket. Any thread may ask. The peer is alive while the count of
 * received bytes grows. */
uint64_t channel_bytes_sent(const struct channel *channel);
uint64_t channel_bytes_received(const struct channel *channel);

/* ---- Sending ---- */

/* Queues a message without touching the socket. Returns 0, or -EMSGSIZE or -ENOMEM, which leave the
 * channel as it was. */
int channel_put_message(struct channel *channel, const ProtobufCMessage *message);

/* Queues a heartbeat, unless bytes are already waiting to go, which serve as well. */
void channel_put_heartbeat(struct channel *channel);

/*
 * Like write(2), for the bytes that follow a message: returns how many it took, or a negative
 * errno. Offer the rest before any other message. The bytes may be offered in any pieces, such as
 * rows. Small pieces are only queued; large ones push out all that is before them.
 */
ssize_t channel_send_bulk(struct channel *channel, const void *data, size_t size);

/* Returns 0 once all that was queued is in the socket. */
int channel_flush(struct channel *channel);

/* How many bytes are queued. Flush before they grow large. */
size_t channel_queued(const struct channel *channel);

/* While the limit is above 0, about so many bytes that the socket will not take are put in a
 * backlog, and count as sent. With it back at 0, channel_flush waits for them too. */
void channel_allow_backlog(struct channel *channel, size_t limit);
bool channel_has_backlog(const struct channel *channel);

/* Bulk bytes are compressed while that saves more time at this rate than it takes. Until told, the
 * channel assumes 100 MB/s. UINT64_MAX turns compression off. */
void channel_set_link_rate(struct channel *channel, uint64_t bytes_per_second);

/* ---- Receiving ---- */

/* Takes some bytes out of the socket, to be received later, so that the peer can send more.
 * Returns 0, -ENOBUFS once about `limit` are held, or another negative errno. */
int channel_read_ahead(struct channel *channel, size_t limit);

/* Whether there are bytes that have left the socket, and have not been received. */
bool channel_has_input(const struct channel *channel);

/* After the first, the second says when the operating system got the bytes last taken from the
 * socket, on clock_now_ns(). It returns 0 if that is not known. */
void channel_time_arrivals(struct channel *channel);
uint64_t channel_arrival_ns(const struct channel *channel);

/*
 * Decodes the next message, which lasts until the next call; do not free it. Fields that hold
 * messages may be NULL, but not the chosen one of a oneof. Poll only after -EAGAIN: the channel
 * reads ahead.
 */
int channel_receive_message(struct channel *channel, const ProtobufCMessageDescriptor *type,
                            ProtobufCMessage **message);

/* Like read(2), for the bytes that follow a message, in any pieces: returns how many it stored, or
 * a negative errno. Beyond those, up to `size`, `data` may hold rubbish. */
ssize_t channel_receive_bulk(struct channel *channel, void *data, size_t size);

/* Returns a copy of a message that outlasts it, or NULL. Free it with
 * protobuf_c_message_free_unpacked(copy, NULL). */
ProtobufCMessage *channel_copy_message(const ProtobufCMessage *message);

#endif
