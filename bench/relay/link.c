#include "bench/relay/link.h"

#include "common/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define LARGEST_PACKET (256 * KIB)
#define SMALLEST_PACKET 1448
#define PACKET_SECONDS 0.002
/* Enough to keep the link busy when this process wakes late, and little enough that a new rate
 * soon takes effect. */
#define BACKLOG_NS (20 * NS_PER_MS)
#define MOST_BYTES_IN_FLIGHT (16 * MIB)

/* One of no bytes is the end of the stream. */
struct packet {
    struct list node;
    uint64_t due_ns;
    uint64_t round_trips;
    size_t size;
    size_t delivered;
    char bytes[];
};

struct stream {
    int from;
    int to;
    struct list packets;
    size_t bytes_in_flight;
    uint64_t round_trips; /* of the last packet delivered */
    bool ended;
};

struct connection {
    struct list node;
    uint64_t established_ns; /* TCP's own handshake takes a round trip, which is not counted */
    struct stream streams[DIRECTIONS];
};

static struct packet *first_packet(const struct stream *stream)
{
    return list_empty(&stream->packets) ? NULL
                                        : CONTAINER_OF(stream->packets.next, struct packet, node);
}

void link_add(struct link *link, int client, int server)
{
    struct connection *connection =
        link->connection_count < LINK_MOST_CONNECTIONS ? malloc(sizeof *connection) : NULL;
    if (!connection) {
        close(client);
        close(server);
        return;
    }
    *connection = (struct connection){
        .established_ns = clock_now_ns() + link->round_trip_ns,
        .streams = {[UP] = {client, server}, [DOWN] = {server, client}},
    };
    list_init(&connection->streams[UP].packets);
    list_init(&connection->streams[DOWN].packets);
    list_append(&link->connections, &connection->node);
    link->connection_count++;
    link->accepted++;
}

static void connection_close(struct link *link, struct connection *connection)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct stream *stream = &connection->streams[direction];
        list_for_each (struct packet, packet, &stream->packets, node)
            free(packet);
        close(stream->from);
    }
    list_remove(&connection->node);
    link->connection_count--;
    free(connection);
}

void link_close_all(struct link *link)
{
    list_for_each (struct connection, connection, &link->connections, node)
        connection_close(link, connection);
}

/* Returns when the stream may next receive, or UINT64_MAX. */
static uint64_t receive_time(const struct link *link, const struct stream *stream, int direction)
{
    if (stream->ended || stream->bytes_in_flight >= MOST_BYTES_IN_FLIGHT)
        return UINT64_MAX;
    return link->busy_until_ns[direction] - MIN(link->busy_until_ns[direction], BACKLOG_NS);
}

uint64_t link_watch(const struct link *link, struct pollfd *fds)
{
    uint64_t now = clock_now_ns(), wake = UINT64_MAX;
    list_for_each (struct connection, connection, &link->connections, node) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct stream *stream = &connection->streams[direction];
            const struct packet *inbound = first_packet(&connection->streams[!direction]);
            uint64_t receive = link->frozen ? UINT64_MAX : receive_time(link, stream, direction);
            uint64_t deliver = link->frozen || !inbound ? UINT64_MAX : inbound->due_ns;
            short events = (short)((receive <= now ? POLLIN : 0) | (deliver <= now ? POLLOUT : 0));
            *fds++ = (struct pollfd){.fd = events ? stream->from : -1, .events = events};
            wake = MIN(wake, receive > now ? receive : UINT64_MAX);
            wake = MIN(wake, deliver > now ? deliver : UINT64_MAX);
        }
    }
    return wake;
}

static size_t packet_size(const struct link *link)
{
    if (link->rate == 0)
        return LARGEST_PACKET;
    return (size_t)MIN(MAX(link->rate * PACKET_SECONDS, SMALLEST_PACKET), LARGEST_PACKET);
}

static int receive(struct link *link, struct connection *connection, int direction)
{
    static char bytes[LARGEST_PACKET];
    struct stream *stream = &connection->streams[direction];
    uint64_t now = clock_now_ns();
    if (receive_time(link, stream, direction) > now)
        return 0;
    ssize_t count = read(stream->from, bytes, packet_size(link));
    if (count < 0 && errno == EAGAIN)
        return 0;
    size_t size = (size_t)MAX(count, 0);
    struct packet *packet = malloc(sizeof *packet + size);
    if (!packet)
        return -ENOMEM;

    uint64_t *busy_until = &link->busy_until_ns[direction];
    *busy_until = MAX(*busy_until, now) +
                  (link->rate > 0 ? (uint64_t)((double)(size * NS_PER_S) / link->rate) : 0);
    *packet = (struct packet){
        .due_ns = MAX(*busy_until, connection->established_ns) + link->round_trip_ns / 2,
        .round_trips = connection->streams[!direction].round_trips + (direction == UP),
        .size = size,
    };
    memcpy(packet->bytes, bytes, size);
    list_append(&stream->packets, &packet->node);
    stream->bytes_in_flight += size;
    stream->ended = size == 0;
    return 0;
}

static bool fault_is_due(const struct link *link)
{
    return link->fault.kind != FAULT_NONE && link->fault.bytes_left == 0;
}

static int send_packet(struct link *link, struct stream *stream, int direction,
                       struct packet *packet)
{
    bool counted = link->fault.kind != FAULT_NONE && link->fault.counts[direction];
    size_t size = packet->size - packet->delivered;
    if (counted)
        size = (size_t)MIN(size, link->fault.bytes_left);
    ssize_t count = send(stream->to, packet->bytes + packet->delivered, size, MSG_NOSIGNAL);
    if (count < 0)
        return -errno;
    packet->delivered += (size_t)count;
    stream->bytes_in_flight -= (size_t)count;
    stream->round_trips = packet->round_trips;
    link->delivered[direction] += (size_t)count;
    link->fault.bytes_left -= counted ? (size_t)count : 0;
    if (direction == DOWN)
        link->round_trips = MAX(link->round_trips, packet->round_trips);
    return packet->delivered == packet->size ? 0 : -EAGAIN;
}

static int deliver(struct link *link, struct stream *stream, int direction)
{
    uint64_t now = clock_now_ns();
    list_for_each (struct packet, packet, &stream->packets, node) {
        if (packet->due_ns > now || fault_is_due(link))
            break;
        if (packet->size == 0) {
            shutdown(stream->to, SHUT_WR);
        } else {
            int result = send_packet(link, stream, direction, packet);
            if (result < 0)
                return result == -EAGAIN ? 0 : result;
        }
        list_remove(&packet->node);
        free(packet);
    }
    return 0;
}

static void strike_if_due(struct link *link)
{
    if (!fault_is_due(link))
        return;
    if (link->fault.kind == FAULT_CUT)
        link_close_all(link);
    else
        link->frozen = true;
    link->fault.kind = FAULT_NONE;
    link->faults++;
}

/* Returns whether the connection lives on. */
static bool connection_move(struct link *link, struct connection *connection)
{
    bool open = false;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct stream *stream = &connection->streams[direction];
        if (receive(link, connection, direction) < 0 || deliver(link, stream, direction) < 0)
            return false;
        open |= !stream->ended || first_packet(stream);
    }
    return open;
}

void link_move(struct link *link)
{
    if (link->frozen)
        return;
    list_for_each (struct connection, connection, &link->connections, node) {
        if (!connection_move(link, connection))
            connection_close(link, connection);
    }
    /* Each connection takes its turn at being first, or one could keep the link to itself. */
    struct list *first = link->connections.next;
    if (link->connection_count > 1) {
        list_remove(first);
        list_append(&link->connections, first);
    }
    strike_if_due(link);
}

void link_set_fault(struct link *link, struct fault fault)
{
    link->fault = fault;
    strike_if_due(link);
}

void link_reset_counts(struct link *link)
{
    link->delivered[UP] = link->delivered[DOWN] = link->round_trips = 0;
    list_for_each (struct connection, connection, &link->connections, node) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            struct stream *stream = &connection->streams[direction];
            stream->round_trips = 0;
            list_for_each (struct packet, packet, &stream->packets, node)
                packet->round_trips = 0;
        }
    }
}
