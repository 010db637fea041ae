#include "wire/channel.h"

#include "wire/compressor.h"
#include "wire/frame.h"
#include "wire/inlet.h"
#include "wire/outlet.h"
#include "wire/unpack.h"

#include <errno.h>
#include <lz4.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

/* Copying this much costs less than a system call of its own. */
#define SMALL_CHUNK (16 * KIB)

struct channel {
    struct outlet outlet;
    struct compressor compressor;
    size_t unsent; /* of the chunk whose header has gone */

    struct inlet inlet;
    size_t unread;        /* of the plain chunk whose header has come */
    struct fifo expanded; /* the rest of an LZ4 chunk */
    struct arena arena;
};

struct channel *channel_open(int fd, const struct record_secrets *secrets)
{
    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel) {
        close(fd);
        return NULL;
    }
    channel->outlet.fd = channel->inlet.fd = fd;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (secrets && (record_cipher_init(&channel->outlet.cipher, secrets, true) < 0 ||
                    record_cipher_init(&channel->inlet.cipher, secrets, false) < 0)) {
        channel_close(channel);
        return NULL;
    }
    return channel;
}

void channel_close(struct channel *channel)
{
    if (channel)
        close(channel_fd(channel));
    channel_forget(channel);
}

void channel_forget(struct channel *channel)
{
    if (!channel)
        return;
    outlet_destroy(&channel->outlet);
    inlet_destroy(&channel->inlet);
    fifo_destroy(&channel->expanded);
    arena_clear(&channel->arena);
    free(channel);
}

int channel_fd(const struct channel *channel)
{
    return channel->inlet.fd;
}

const char *channel_strerror(int code)
{
    switch (code) {
    case -ECONNRESET:
        return "the connection was closed";
    case -EBADMSG:
        return "malformed data arrived";
    case -EMSGSIZE:
        return "a message is larger than 64 MiB";
    default:
        return strerror(-code);
    }
}

uint64_t channel_bytes_sent(const struct channel *channel)
{
    return atomic_load_explicit(&channel->outlet.sent, memory_order_relaxed);
}

uint64_t channel_bytes_received(const struct channel *channel)
{
    return atomic_load_explicit(&channel->inlet.received, memory_order_relaxed);
}

/* Returns room for a frame's body of up to `size` bytes, or NULL. */
static uint8_t *begin_frame(struct channel *channel, size_t size)
{
    uint8_t *room = fifo_reserve(&channel->outlet.queue, FRAME_HEADER_SIZE + size);
    return room ? room + FRAME_HEADER_SIZE : NULL;
}

static void end_frame(struct channel *channel, uint8_t *body, enum frame_kind kind, size_t size)
{
    frame_encode(body - FRAME_HEADER_SIZE, kind, size);
    fifo_commit(&channel->outlet.queue, FRAME_HEADER_SIZE + size);
}

int channel_put_message(struct channel *channel, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    if (size > WIRE_MESSAGE_LIMIT)
        return -EMSGSIZE;
    uint8_t *body = begin_frame(channel, size);
    if (!body)
        return -ENOMEM;
    end_frame(channel, body, FRAME_MESSAGE, protobuf_c_message_pack(message, body));
    return 0;
}

void channel_put_heartbeat(struct channel *channel)
{
    if (channel->unsent > 0 || channel_queued(channel) > 0)
        return;
    uint8_t *body = begin_frame(channel, 0);
    if (body)
        end_frame(channel, body, FRAME_HEARTBEAT, 0);
}

/* Queues a whole chunk and returns its size, or queues only its header and returns 0. */
static ssize_t begin_chunk(struct channel *channel, const void *data, size_t size)
{
    int result = channel_queued(channel) >= WIRE_CHUNK_LIMIT / 4 ? channel_flush(channel) : 0;
    if (result < 0)
        return result;
    uint8_t *body = begin_frame(channel, size);
    if (!body)
        return -ENOMEM;

    size_t packed = compressor_try(&channel->compressor, data, size, body);
    if (packed > 0) {
        end_frame(channel, body, FRAME_LZ4_CHUNK, packed);
    } else if (size <= SMALL_CHUNK) {
        end_frame(channel, memcpy(body, data, size), FRAME_CHUNK, size);
    } else {
        frame_encode(body - FRAME_HEADER_SIZE, FRAME_CHUNK, size);
        fifo_commit(&channel->outlet.queue, FRAME_HEADER_SIZE);
        channel->unsent = size;
        return 0;
    }
    return (ssize_t)size;
}

ssize_t channel_send_bulk(struct channel *channel, const void *data, size_t size)
{
    if (size == 0)
        return 0;
    if (channel->unsent == 0) {
        ssize_t queued = begin_chunk(channel, data, MIN(size, WIRE_CHUNK_LIMIT));
        if (queued != 0)
            return queued;
    }
    ssize_t count = outlet_write(&channel->outlet, data, MIN(size, channel->unsent));
    if (count > 0)
        channel->unsent -= (size_t)count;
    return count;
}

int channel_flush(struct channel *channel)
{
    return outlet_flush(&channel->outlet);
}

size_t channel_queued(const struct channel *channel)
{
    return outlet_pending(&channel->outlet);
}

void channel_allow_backlog(struct channel *channel, size_t limit)
{
    channel->outlet.backlog_limit = limit;
}

bool channel_has_backlog(const struct channel *channel)
{
    return channel->outlet.backlog.size > 0;
}

void channel_set_link_rate(struct channel *channel, uint64_t bytes_per_second)
{
    channel->compressor.link_rate = bytes_per_second;
}

int channel_read_ahead(struct channel *channel, size_t limit)
{
    return inlet_read_ahead(&channel->inlet, limit);
}

bool channel_has_input(const struct channel *channel)
{
    const struct inlet *inlet = &channel->inlet;
    return inlet->backlog.size + fifo_size(&inlet->sealed) + fifo_size(&inlet->ready) > 0;
}

void channel_time_arrivals(struct channel *channel)
{
    setsockopt(channel_fd(channel), SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
}

uint64_t channel_arrival_ns(const struct channel *channel)
{
    return inlet_arrival_ns(&channel->inlet);
}

/* Passes over heartbeats, and leaves the next frame's header at the front. */
static int peek_frame(struct channel *channel, struct frame *frame)
{
    for (;;) {
        int result = inlet_fill(&channel->inlet, FRAME_HEADER_SIZE);
        if (result < 0)
            return result;
        *frame = frame_decode(fifo_front(&channel->inlet.ready));
        if (frame->kind != FRAME_HEARTBEAT || frame->size != 0)
            return 0;
        fifo_drop(&channel->inlet.ready, FRAME_HEADER_SIZE);
    }
}

int channel_receive_message(struct channel *channel, const ProtobufCMessageDescriptor *type,
                            ProtobufCMessage **message)
{
    if (channel->unread > 0 || fifo_size(&channel->expanded) > 0)
        return -EBADMSG;
    struct frame frame;
    int result = peek_frame(channel, &frame);
    if (result < 0)
        return result;
    if (frame.kind != FRAME_MESSAGE)
        return -EBADMSG;
    if (frame.size > WIRE_MESSAGE_LIMIT)
        return -EMSGSIZE;
    result = inlet_fill(&channel->inlet, FRAME_HEADER_SIZE + frame.size);
    if (result < 0)
        return result;

    *message = unpack_message(&channel->arena, type,
                              fifo_front(&channel->inlet.ready) + FRAME_HEADER_SIZE, frame.size);
    fifo_drop(&channel->inlet.ready, FRAME_HEADER_SIZE + frame.size);
    return *message ? 0 : -EBADMSG;
}

/* Expands into `data` if any chunk would fit, else into `expanded`. Returns the count in `data`. */
static ssize_t expand_chunk(struct channel *channel, size_t packed, void *data, size_t size)
{
    int result = inlet_fill(&channel->inlet, FRAME_HEADER_SIZE + packed);
    if (result < 0)
        return result;
    bool direct = size >= WIRE_CHUNK_LIMIT;
    void *output = direct ? data : fifo_reserve(&channel->expanded, WIRE_CHUNK_LIMIT);
    if (!output)
        return -ENOMEM;
    const char *block = (const char *)fifo_front(&channel->inlet.ready) + FRAME_HEADER_SIZE;
    int count = LZ4_decompress_safe(block, output, (int)packed, WIRE_CHUNK_LIMIT);
    if (count <= 0)
        return -EBADMSG;
    fifo_drop(&channel->inlet.ready, FRAME_HEADER_SIZE + packed);
    if (direct)
        return count;
    fifo_commit(&channel->expanded, (size_t)count);
    return 0;
}

/* Starts on the next chunk. Returns how much of it is already in `data`. */
static ssize_t next_chunk(struct channel *channel, void *data, size_t size)
{
    struct frame frame;
    int result = peek_frame(channel, &frame);
    if (result < 0)
        return result;
    if (frame.size == 0 || frame.size > WIRE_CHUNK_LIMIT)
        return -EBADMSG;
    if (frame.kind == FRAME_LZ4_CHUNK)
        return expand_chunk(channel, frame.size, data, size);
    if (frame.kind != FRAME_CHUNK)
        return -EBADMSG;
    fifo_drop(&channel->inlet.ready, FRAME_HEADER_SIZE);
    channel->unread = frame.size;
    return 0;
}

ssize_t channel_receive_bulk(struct channel *channel, void *data, size_t size)
{
    if (size == 0)
        return 0;
    if (channel->unread == 0 && fifo_size(&channel->expanded) == 0) {
        ssize_t count = next_chunk(channel, data, size);
        if (count != 0)
            return count;
    }
    if (channel->unread == 0)
        return (ssize_t)fifo_take(&channel->expanded, data, size);
    ssize_t count = inlet_read(&channel->inlet, data, MIN(size, channel->unread));
    if (count > 0)
        channel->unread -= (size_t)count;
    return count;
}

ProtobufCMessage *channel_copy_message(const ProtobufCMessage *message)
{
    AUTO_FREE uint8_t *packed = malloc(protobuf_c_message_get_packed_size(message) + 1);
    if (!packed)
        return NULL;
    size_t size = protobuf_c_message_pack(message, packed);
    return protobuf_c_message_unpack(message->descriptor, NULL, size, packed);
}
