#include "preload/opencl/link/gauge.h"

#include "common/clock.h"
#include "preload/opencl/link/session.h"
#include "wire/channel.h"
#include "wire/protocol.h"

#include <xxhash.h>

/* Smaller transfers say more about buffers than about the link. */
#define LEAST_TIMED_BYTES (64 * KIB)
#define MOST_PROBE_BYTES (16 * MIB)

#define BIG_CHANGE 1.5

/* Timing a write takes a reply of its own, so not every one is timed. */
#define UPLOAD_PAUSE_NS (100 * NS_PER_MS)

/* Compressed bytes that move faster than this may have waited for LZ4 rather than for the link. */
#define COMPRESSOR_BYTES_PER_S 100e6
#define LONGEST_DOUBT_PAUSE_NS (10 * NS_PER_S)
#define MOST_DOUBT_BYTES (2 * MIB)

/* Two clocks drift apart by less than one part in this. */
#define DRIFT_BOUND 10000

void gauge_init(struct gauge *gauge, const char *address)
{
    *gauge = (struct gauge){.link.address = address};
    pthread_mutex_init(&gauge->lock, NULL);
}

void gauge_destroy(struct gauge *gauge)
{
    pthread_mutex_destroy(&gauge->lock);
}

void gauge_welcome(struct session *session)
{
    struct gauge *gauge = &session->gauge;
    const ProtobufCBinaryData *identity = &session->welcome->identity;
    uint64_t round_trip_ns = clock_now_ns() - gauge->greeted_ns;
    if (gauge->handshake_ns)
        round_trip_ns =
            session->greeting ? MIN(round_trip_ns, gauge->handshake_ns) : gauge->handshake_ns;

    pthread_mutex_lock(&gauge->lock);
    gauge->link.server_id = XXH3_64bits(identity->data, identity->len);
    gauge->link.round_trip_s = clock_seconds(round_trip_ns);
    for (size_t i = 0; i < ARRAY_SIZE(gauge->pings_s); i++)
        gauge->pings_s[i] = gauge->link.round_trip_s;
    gauge->due |= GAUGE_PING; /* both of those times include work on the server */
    pthread_mutex_unlock(&gauge->lock);
}

struct link_quality gauge_read(struct session *session)
{
    pthread_mutex_lock(&session->gauge.lock);
    struct link_quality link = session->gauge.link;
    pthread_mutex_unlock(&session->gauge.lock);
    return link;
}

static void request_probe(struct session *session, unsigned directions, size_t bytes)
{
    struct gauge *gauge = &session->gauge;
    pthread_mutex_lock(&gauge->lock);
    bool under_way = gauge->due & (GAUGE_UP | GAUGE_DOWN);
    if (!under_way) {
        gauge->probe_bytes = MIN(MAX(bytes, KIB), MOST_PROBE_BYTES);
        /* The rates are only as good as the round trip that is taken off their times. */
        gauge->due |= GAUGE_PING | directions;
    }
    pthread_mutex_unlock(&gauge->lock);
    if (!under_way)
        session->home->summon(session->home);
}

void gauge_request_probe(struct session *session, size_t bytes)
{
    request_probe(session, GAUGE_UP | GAUGE_DOWN, bytes);
}

static bool ask(struct session *session, enum gauge_test test, uint64_t up, uint64_t down)
{
    Wire__Probe probe = WIRE__PROBE__INIT;
    probe.upload = up;
    probe.download = down;
    Wire__Command command = WIRE_COMMAND(PROBE, probe, &probe);
    if (stream_put(session, &command, (struct entry){0}) != CL_SUCCESS)
        return false;
    session->gauge.sequence = command.sequence;
    session->gauge.test = test;
    return true;
}

bool gauge_can_probe(struct session *session)
{
    return session->gauge.due && !session->gauge.sequence && session->greeting &&
           stream_is_idle(session);
}

void gauge_probe(struct session *session)
{
    struct gauge *gauge = &session->gauge;
    if (!gauge_can_probe(session))
        return;
    pthread_mutex_lock(&gauge->lock);
    enum gauge_test test = gauge->due & -gauge->due;
    size_t bytes = gauge->probe_bytes;
    pthread_mutex_unlock(&gauge->lock);

    size_t up = test == GAUGE_UP ? bytes : 0;
    if (!ask(session, test, up, test == GAUGE_DOWN ? bytes : 0))
        return;
    session->stream.padding = up;
    gauge->probing = true;
    gauge->start.ns = clock_now_ns();
    gauge->bytes = gauge->wire_bytes = bytes;
}

static uint64_t bytes_offered(const struct session *session)
{
    return channel_bytes_sent(session->stream.channel) + channel_queued(session->stream.channel);
}

struct gauge_mark gauge_begin_upload(struct session *session, size_t size)
{
    struct gauge *gauge = &session->gauge;
    /* Behind a kernel or a read the bytes would wait for the device, not for the link. */
    if (size < LEAST_TIMED_BYTES || gauge->sequence || session->ledger.launches ||
        !session->greeting || !stream_is_idle(session))
        return (struct gauge_mark){0};
    uint64_t now_ns = clock_now_ns();
    if (now_ns - gauge->upload_timed_ns < UPLOAD_PAUSE_NS)
        return (struct gauge_mark){0};
    gauge->upload_timed_ns = now_ns;
    return (struct gauge_mark){now_ns, bytes_offered(session)};
}

void gauge_end_upload(struct session *session, struct gauge_mark mark, size_t size)
{
    struct gauge *gauge = &session->gauge;
    if (!mark.ns || session_is_lost(session))
        return;
    uint64_t wire_bytes = bytes_offered(session) - mark.wire_bytes;
    if (wire_bytes < LEAST_TIMED_BYTES / 4 || !ask(session, GAUGE_UP, 0, 0))
        return;
    gauge->start = mark;
    gauge->bytes = size;
    gauge->wire_bytes = wire_bytes;
}

bool gauge_expects(const struct gauge *gauge, uint64_t sequence, uint64_t size)
{
    return sequence && sequence == gauge->sequence &&
           size == (gauge->test == GAUGE_DOWN ? gauge->bytes : 0);
}

/* A transfer that may have waited for LZ4 shows only that the link is at least so fast, and taking
 * that for its rate would keep LZ4 on for ever. A probe as long as the transfer tells the rest.
 * Returns whether it was such a transfer. */
static bool doubt_rate(struct session *session, enum gauge_test direction, uint64_t bytes,
                       uint64_t wire_bytes, double seconds)
{
    /* LZ4 that saves less than half turns itself off even at the rate that it lets through. */
    if (2 * wire_bytes >= bytes || (double)bytes < COMPRESSOR_BYTES_PER_S * seconds)
        return false;
    struct gauge *gauge = &session->gauge;
    uint64_t now_ns = clock_now_ns();
    if (wire_bytes >= WIRE_CHUNK_LIMIT / 2 && now_ns - gauge->doubted_ns >= gauge->doubt_pause_ns) {
        /* Soon again at first, as a probe too may be held up. */
        gauge->doubted_ns = now_ns;
        gauge->doubt_pause_ns = MIN(2 * gauge->doubt_pause_ns + NS_PER_MS, LONGEST_DOUBT_PAUSE_NS);
        request_probe(session, direction, (size_t)MIN(wire_bytes, MOST_DOUBT_BYTES));
    }
    return true;
}

static void note_rate(struct session *session, enum gauge_test direction, uint64_t bytes,
                      uint64_t wire_bytes, double seconds)
{
    struct gauge *gauge = &session->gauge;
    double *rate =
        direction == GAUGE_UP ? &gauge->link.up_bytes_per_s : &gauge->link.down_bytes_per_s;
    seconds = MAX(seconds, 1e-6);
    double sample = (double)wire_bytes / seconds;
    if (doubt_rate(session, direction, bytes, wire_bytes, seconds) && sample < *rate)
        return;

    pthread_mutex_lock(&gauge->lock);
    /* A link that has become much slower is believed at once. So is a much faster test, since noise
     * only slows one down. A plain download may only have piled up unread. */
    bool is_test = gauge->probing || direction == GAUGE_UP;
    bool changed = sample < *rate / BIG_CHANGE || (is_test && sample > *rate * BIG_CHANGE);
    *rate = *rate > 0 && !changed ? 2 / (1 / *rate + 1 / sample) : sample;
    *(direction == GAUGE_UP ? &gauge->link.up_measured_ns : &gauge->link.down_measured_ns) =
        clock_now_ns();
    gauge->due &= ~(unsigned)direction;
    pthread_mutex_unlock(&gauge->lock);

    if (direction == GAUGE_UP)
        channel_set_link_rate(session->stream.channel, (uint64_t)*rate);
    else if (*rate > gauge->told_rate * BIG_CHANGE || *rate < gauge->told_rate / BIG_CHANGE)
        gauge->link_due = true;
}

static void note_round_trip(struct gauge *gauge, double seconds)
{
    /* A slow answer may only mean that this process was not running. */
    double least = seconds;
    for (size_t i = ARRAY_SIZE(gauge->pings_s) - 1; i > 0; i--) {
        gauge->pings_s[i] = gauge->pings_s[i - 1];
        least = MIN(least, gauge->pings_s[i]);
    }
    gauge->pings_s[0] = seconds;
    pthread_mutex_lock(&gauge->lock);
    gauge->link.round_trip_s = least;
    pthread_mutex_unlock(&gauge->lock);
}

void gauge_cancel(struct gauge *gauge, uint64_t sequence)
{
    if (sequence != gauge->sequence)
        return;
    pthread_mutex_lock(&gauge->lock);
    if (gauge->probing)
        gauge->due &= ~(unsigned)gauge->test;
    pthread_mutex_unlock(&gauge->lock);
    gauge->sequence = 0;
    gauge->probing = false;
}

void gauge_begin_data(struct session *session, bool prompt)
{
    session->gauge.download = (struct gauge_mark){prompt ? clock_now_ns() : 0,
                                                  channel_bytes_received(session->stream.channel)};
}

/* A busy program may come to read an answer long after it has arrived. */
static double seconds_until_arrival(const struct session *session, uint64_t since_ns)
{
    uint64_t arrived_ns = channel_arrival_ns(session->stream.channel);
    return clock_seconds((arrived_ns > since_ns ? arrived_ns : clock_now_ns()) - since_ns);
}

static void end_test(struct session *session)
{
    struct gauge *gauge = &session->gauge;
    double seconds = seconds_until_arrival(session, gauge->start.ns);
    if (gauge->test == GAUGE_PING)
        note_round_trip(gauge, seconds);
    else if (gauge->probing || gauge->download.ns)
        note_rate(session, gauge->test, gauge->bytes, gauge->wire_bytes,
                  MAX(seconds - gauge->link.round_trip_s, seconds / 20));
    else /* it lay unread, and later replies may have joined it, so the time may be too long */
        doubt_rate(session, gauge->test, gauge->bytes, gauge->wire_bytes, seconds);
    if (gauge->probing)
        session->home->summon(session->home); /* for the next test */
    gauge_cancel(gauge, gauge->sequence);
}

void gauge_end_data(struct session *session, uint64_t sequence, size_t size)
{
    struct gauge *gauge = &session->gauge;
    uint64_t wire_bytes =
        channel_bytes_received(session->stream.channel) - gauge->download.wire_bytes;
    if (sequence == gauge->sequence)
        end_test(session);
    else if (gauge->download.ns && wire_bytes >= LEAST_TIMED_BYTES)
        note_rate(session, GAUGE_DOWN, size, wire_bytes,
                  seconds_until_arrival(session, gauge->download.ns));
}

void gauge_tell_server(struct session *session)
{
    struct gauge *gauge = &session->gauge;
    gauge->link_due = false;
    gauge->told_rate = gauge->link.down_bytes_per_s;
    Wire__Link link = WIRE__LINK__INIT;
    link.bytes_per_second = (uint64_t)gauge->told_rate;
    stream_put(session, &WIRE_COMMAND(LINK, link, &link), (struct entry){0});
}

void gauge_set_clock(struct gauge *gauge, uint64_t server_ns)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t offset = now_ns - server_ns;
    uint64_t most = gauge->clock_offset + (now_ns - gauge->clock_set_ns) / DRIFT_BOUND;
    gauge->clock_offset = gauge->clock_set_ns && (int64_t)(offset - most) > 0 ? most : offset;
    gauge->clock_set_ns = now_ns;
    gauge->server_now_ns = server_ns;
}
