/* Both ends' decoders: the handshake, records, frames, LZ4, and each type of message. The first
 * byte chooses among them. */
#include "tests/fuzz/fuzz.h"
#include "wire/channel.h"
#include "wire/handshake.h"

#include <sys/socket.h>

static struct key key = {{1}, "00000000000000000000000000000001", "fuzz"};
static const struct record_secrets secrets = {RECORD_AES_128_GCM, {1}, {1}, 0};

/* Returns a socket that holds the bytes and then ends. If asked, they are in proper records. */
static int socket_holding(const uint8_t *data, size_t size, size_t record_size, int *other_end)
{
    int fds[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    struct record_cipher cipher = {0};
    REQUIRE(!record_size || record_cipher_init(&cipher, &secrets, true) == 0);
    for (size_t done = 0; record_size && done < size; done += record_size) {
        uint8_t sealed[RECORD_CONTENT_LIMIT + RECORD_OVERHEAD];
        ssize_t count = record_seal(&cipher, data + done, MIN(size - done, record_size), sealed);
        send(fds[0], sealed, (size_t)count, MSG_DONTWAIT);
    }
    if (!record_size)
        send(fds[0], data, size, MSG_DONTWAIT);
    record_cipher_destroy(&cipher);
    shutdown(fds[0], SHUT_WR);
    *other_end = fds[0];
    return fds[1];
}

static void try_handshake(int fd, bool as_server)
{
    const struct key_ring ring = {&key, 1, 1};
    struct handshake *handshake =
        as_server ? handshake_start_server(fd, &ring) : handshake_start_client(fd, &key);
    struct error error;
    int result = 1;
    while (result > 0)
        result = handshake_step(handshake, &error);
    REQUIRE(result < 0);
    handshake_free(handshake);
    close(fd);
}

static void drain(struct channel *channel, const ProtobufCMessageDescriptor *type, size_t piece)
{
    AUTO_FREE void *bulk = malloc(piece);
    for (bool going = true; going;) {
        ProtobufCMessage *message;
        going = channel_receive_message(channel, type, &message) == 0;
        if (going)
            protobuf_c_message_free_unpacked(channel_copy_message(message), NULL);
        ssize_t count = channel_receive_bulk(channel, bulk, piece);
        REQUIRE(count != 0 && count <= (ssize_t)piece);
        going |= count > 0;
    }
    channel_close(channel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const ProtobufCMessageDescriptor *const types[] = {
        &wire__hello__descriptor, &wire__command__descriptor, &wire__reply__descriptor};
    static const size_t pieces[] = {61, 4096, 20000, WIRE_CHUNK_LIMIT};
    enum {
        PLAIN,
        SEALED,
        BAD_RECORDS,
        HANDSHAKE
    };
    if (size == 0)
        return 0;
    unsigned layer = data[0] % 4, piece = data[0] / 4 % 4, type = data[0] / 16 % 3;
    AUTO_CLOSE int other_end = -1;
    int fd = socket_holding(data + 1, size - 1, layer == SEALED ? 7 + data[0] : 0, &other_end);
    if (layer == HANDSHAKE)
        try_handshake(fd, piece % 2);
    else
        drain(channel_open(fd, layer == PLAIN ? NULL : &secrets), types[type], pieces[piece]);
    return 0;
}
