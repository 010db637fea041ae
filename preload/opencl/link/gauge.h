/* Measures a session's link, from probes and from real transfers, and the server's clock. */
#ifndef PRELOAD_OPENCL_LINK_GAUGE_H
#define PRELOAD_OPENCL_LINK_GAUGE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct session;

/* What a link is taken to carry until it is measured. */
#define UNMEASURED_BYTES_PER_S 1e6

/* Measured from the handshake, real transfers and probes. A rate is 0 until it is known. */
struct link_quality {
    uint64_t server_id;  /* the same in every run */
    const char *address; /* as configured; lasts as long as the pool */
    double round_trip_s;
    double up_bytes_per_s;
    double down_bytes_per_s;
    uint64_t up_measured_ns; /* when */
    uint64_t down_measured_ns;
};

enum gauge_test {
    GAUGE_PING = 1 << 0,
    GAUGE_UP = 1 << 1,
    GAUGE_DOWN = 1 << 2
};

/* Where a timed transfer began. */
struct gauge_mark {
    uint64_t ns; /* 0 if it is not timed */
    uint64_t wire_bytes;
};

struct gauge {
    /* The engine reads these while a write may have the session's lock. Changing `link` takes both
     * locks. */
    pthread_mutex_t lock;
    struct link_quality link;
    atomic_uint due; /* tests to run */
    size_t probe_bytes;
    double pings_s[8]; /* the latest, newest first */

    /* The one test under way. */
    uint64_t sequence;
    enum gauge_test test;
    bool probing; /* its bytes are padding, and not the program's */
    struct gauge_mark start;
    uint64_t bytes;
    uint64_t wire_bytes;

    struct gauge_mark download;
    uint64_t upload_timed_ns;
    uint64_t doubted_ns; /* when LZ4 last caused a probe */
    uint64_t doubt_pause_ns;
    uint64_t greeted_ns;
    uint64_t handshake_ns; /* how long TLS took, or 0 */

    bool link_due; /* the server has yet to hear of a changed rate */
    double told_rate;

    uint64_t clock_offset; /* added to the server's time, modulo 2^64 */
    uint64_t clock_set_ns;
    uint64_t server_now_ns;
};

void gauge_init(struct gauge *gauge, const char *address);
void gauge_destroy(struct gauge *gauge);
/* These two need no lock. The second measures the link in the background with `bytes` each way,
 * unless a probe is under way. */
struct link_quality gauge_read(struct session *session);
void gauge_request_probe(struct session *session, size_t bytes);

void gauge_welcome(struct session *session);

/* Starts the next test that is due, if the link is idle. */
void gauge_probe(struct session *session);

/* Whether gauge_probe would start one. */
bool gauge_can_probe(struct session *session);

/* Call around a write: first with its size, then with how many of its bytes were sent. */
struct gauge_mark gauge_begin_upload(struct session *session, size_t size);
void gauge_end_upload(struct session *session, struct gauge_mark mark, size_t size);

/* Whether a Data reply answers the test under way. */
bool gauge_expects(const struct gauge *gauge, uint64_t sequence, uint64_t size);

/* Call around the bytes of every Data reply. */
void gauge_begin_data(struct session *session, bool prompt);
void gauge_end_data(struct session *session, uint64_t sequence, size_t size);

/* The server failed this command, which may have been a test. */
void gauge_cancel(struct gauge *gauge, uint64_t sequence);

void gauge_tell_server(struct session *session);

/* Takes a reading of the server's clock that has just arrived. */
void gauge_set_clock(struct gauge *gauge, uint64_t server_ns);

/* The server's times appear late by the quickest reply's journey, so they fall between a command's
 * sending and the news of its end. */
static inline uint64_t gauge_local_time(const struct gauge *gauge, uint64_t server_ns)
{
    return server_ns + gauge->clock_offset;
}

#endif
