#include "common/clock.h"
#include "common/random.h"
#include "tests/unit.h"
#include "wire/channel.h"
#include "wire/frame.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

static const struct record_secrets aes = {RECORD_AES_128_GCM, {1}, {1}, 0};
static const struct record_secrets chacha = {RECORD_CHACHA20_POLY1305, {2}, {2}, 0};

struct pair {
    struct channel *sender, *receiver;
};

static struct pair open_pair(const struct record_secrets *secrets)
{
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    return (struct pair){channel_open(fds[0], secrets), channel_open(fds[1], secrets)};
}

static void close_pair(struct pair pair)
{
    channel_close(pair.sender);
    channel_close(pair.receiver);
}

static int receive_any(struct channel *channel)
{
    ProtobufCMessage *message;
    return channel_receive_message(channel, &wire__header__descriptor, &message);
}

static void pass_message(struct pair pair, uint8_t *text, size_t size)
{
    Wire__Header header = WIRE__HEADER__INIT;
    header.text = (ProtobufCBinaryData){size, text};
    assert_int_equal(channel_put_message(pair.sender, &header.base), 0);
    ProtobufCMessage *message;
    int result;
    do {
        channel_flush(pair.sender);
        result = channel_receive_message(pair.receiver, &wire__header__descriptor, &message);
    } while (result == -EAGAIN);
    assert_int_equal(result, 0);
    assert_int_equal(((Wire__Header *)message)->text.len, size);
    assert_memory_equal(((Wire__Header *)message)->text.data, text, size);
}

static size_t progress(ssize_t count)
{
    assert_true(count >= 0 || count == -EAGAIN);
    return (size_t)MAX(count, 0);
}

/* Each end cuts the bytes into pieces of its own, and heartbeats fall in between. */
static void pass_bulk(struct pair pair, const uint8_t *data, size_t size, size_t sent_piece,
                      size_t received_piece)
{
    AUTO_FREE uint8_t *copy = malloc(size);
    for (size_t sent = 0, received = 0; received < size;) {
        sent += progress(channel_send_bulk(pair.sender, data + sent, MIN(size - sent, sent_piece)));
        progress(channel_flush(pair.sender));
        channel_put_heartbeat(pair.sender);
        received += progress(channel_receive_bulk(pair.receiver, copy + received,
                                                  MIN(size - received, received_piece)));
    }
    assert_int_equal(memcmp(copy, data, size), 0);
}

static uint8_t *random_bytes(uint64_t *seed, size_t size)
{
    uint8_t *data = malloc(size);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)random_next(seed);
    return data;
}

static size_t random_size(uint64_t *seed, unsigned least_bits)
{
    return 1 + (size_t)random_below(
                   seed, UINT64_C(1) << (least_bits + random_below(seed, 21 - least_bits)));
}

TEST(any_mix_of_messages_and_bulk_arrives_whole)
{
    const struct record_secrets *kinds[] = {NULL, &aes, &chacha};
    uint64_t seed = 1;
    AUTO_FREE uint8_t *data = random_bytes(&seed, 2 * MIB);
    memset(data + MIB / 2, 7, MIB);
    for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
        struct pair pair = open_pair(kinds[kind]);
        for (int round = 0; round < 60; round++) {
            pass_message(pair, data, random_size(&seed, 0));
            pass_bulk(pair, data + random_below(&seed, MIB), random_size(&seed, 8),
                      random_size(&seed, 8), random_size(&seed, 8));
        }
        assert_int_equal(receive_any(pair.receiver), -EAGAIN);
        close_pair(pair);
    }
}

static uint64_t bytes_for(const uint8_t *data, size_t size, uint64_t link_rate)
{
    struct pair pair = open_pair(&aes);
    channel_set_link_rate(pair.sender, link_rate);
    pass_bulk(pair, data, size, size, size);
    uint64_t sent = channel_bytes_sent(pair.sender);
    close_pair(pair);
    return sent;
}

TEST(compression_is_used_only_where_it_pays)
{
    uint64_t seed = 2;
    size_t size = 8 * MIB;
    AUTO_FREE uint8_t *data = random_bytes(&seed, size);
    assert_in_range(bytes_for(data, size, 1000000), size, size + size / 200);
    memset(data, 0, size);
    assert_in_range(bytes_for(data, size, 1000000), 1, size / 100);
    assert_in_range(bytes_for(data, size, UINT64_C(1) << 50), size / 2, size);
    assert_in_range(bytes_for(data, size, UINT64_MAX), size, size + size / 200);
}

static int verdict_on_frame(enum frame_kind kind, size_t size, bool as_bulk)
{
    struct pair pair = open_pair(NULL);
    uint8_t frame[64], data[64];
    memset(frame, 0xff, sizeof frame);
    frame_encode(frame, kind, size);
    assert_int_equal(write(channel_fd(pair.sender), frame, sizeof frame), sizeof frame);
    int result = as_bulk ? (int)channel_receive_bulk(pair.receiver, data, sizeof data)
                         : receive_any(pair.receiver);
    close_pair(pair);
    return result;
}

TEST(bad_frames_are_refused_from_their_header)
{
    assert_int_equal(verdict_on_frame(FRAME_MESSAGE, WIRE_MESSAGE_LIMIT + 1, false), -EMSGSIZE);
    assert_int_equal(verdict_on_frame(FRAME_MESSAGE, 8, false), -EBADMSG);
    assert_int_equal(verdict_on_frame(FRAME_CHUNK, 8, false), -EBADMSG);
    assert_int_equal(verdict_on_frame(FRAME_HEARTBEAT, 8, false), -EBADMSG);
    assert_int_equal(verdict_on_frame(FRAME_MESSAGE, 8, true), -EBADMSG);
    assert_int_equal(verdict_on_frame(FRAME_CHUNK, WIRE_CHUNK_LIMIT + 1, true), -EBADMSG);
    assert_int_equal(verdict_on_frame(FRAME_LZ4_CHUNK, 8, true), -EBADMSG);
    assert_int_equal(verdict_on_frame(FRAME_CHUNK, 8, true), 8);
}

TEST(a_change_to_any_encrypted_byte_is_noticed)
{
    for (size_t changed = 0; changed < 26; changed++) {
        struct pair first = open_pair(&aes), second = open_pair(&aes);
        Wire__Header header = WIRE__HEADER__INIT;
        assert_int_equal(channel_put_message(first.sender, &header.base), 0);
        assert_int_equal(channel_flush(first.sender), 0);
        uint8_t bytes[1024] = {0};
        assert_int_equal(read(channel_fd(first.receiver), bytes, sizeof bytes), 26);
        bytes[changed] ^= 1;
        assert_int_equal(write(channel_fd(second.sender), bytes, sizeof bytes), sizeof bytes);
        assert_int_equal(receive_any(second.receiver), -EBADMSG);
        close_pair(first);
        close_pair(second);
    }
}

TEST(a_peer_that_hung_up_gives_an_error_and_no_signal)
{
    struct pair pair = open_pair(&aes);
    channel_close(pair.receiver);
    channel_put_heartbeat(pair.sender);
    assert_int_equal(channel_flush(pair.sender), -ECONNRESET);
    assert_int_equal(receive_any(pair.sender), -ECONNRESET);
    channel_close(pair.sender);
}

static struct pair open_tcp_pair(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
    int caller = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, any, sizeof address), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, any, &(socklen_t){sizeof address}), 0);
    assert_int_equal(connect(caller, any, sizeof address), 0);
    return (struct pair){channel_open(caller, NULL),
                         channel_open(accept(listener, NULL, NULL), NULL)};
}

TEST(an_arrival_is_timed_when_it_happens_and_not_when_it_is_read)
{
    struct pair pair = open_tcp_pair();
    if (setsockopt(channel_fd(pair.sender), SOL_SOCKET, SO_TIMESTAMPNS, &(int){0}, sizeof(int))) {
        close_pair(pair);
        skip(); /* qemu-user has no such option */
    }
    channel_time_arrivals(pair.receiver);
    uint64_t sent_ns = 0, seen_ns = 0;
    /* The operating system takes a moment to begin. */
    for (int try = 0; try < 100 && channel_arrival_ns(pair.receiver) == 0; try++) {
        sent_ns = clock_now_ns();
        channel_put_heartbeat(pair.sender);
        assert_int_equal(channel_flush(pair.sender), 0);
        assert_int_equal(poll(&(struct pollfd){channel_fd(pair.receiver), POLLIN, 0}, 1, -1), 1);
        seen_ns = clock_now_ns();
        usleep(50000);
        assert_int_equal(receive_any(pair.receiver), -EAGAIN);
    }
    /* The least of a few, as being preempted between the two clocks makes one late. */
    uint64_t arrived_ns = UINT64_MAX;
    for (int i = 0; i < 5; i++)
        arrived_ns = MIN(arrived_ns, channel_arrival_ns(pair.receiver));
    assert_in_range(arrived_ns, sent_ns - NS_PER_MS, seen_ns + NS_PER_MS);
    close_pair(pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mix_of_messages_and_bulk_arrives_whole),
        cmocka_unit_test(compression_is_used_only_where_it_pays),
        cmocka_unit_test(bad_frames_are_refused_from_their_header),
        cmocka_unit_test(a_change_to_any_encrypted_byte_is_noticed),
        cmocka_unit_test(a_peer_that_hung_up_gives_an_error_and_no_signal),
        cmocka_unit_test(an_arrival_is_timed_when_it_happens_and_not_when_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
