/* Measures a session's link, from probes and from real transfers, and the server's clock. */
#ifndef PRELOAD_OPENCL_REMOTE_GAUGE_H
#define PRELOAD_OPENCL_REMOTE_GAUGE_H

#include "preload/opencl/remote/remote.h"

#include <pthread.h>
#include <stdatomic.h>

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
    /* The router reads these while a write may have the session's lock. Changing `link` takes both
     * locks. */
    pthread_mutex_t lock;
    struct remote_link link;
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
void gauge_welcome(struct remote_session *session);

/* Starts the next test that is due, if the link is idle. */
void gauge_probe(struct remote_session *session);

/* Whether gauge_probe would start one. */
bool gauge_can_probe(struct remote_session *session);

/* Call around a write: first with its size, then with how many of its bytes were sent. */
struct gauge_mark gauge_begin_upload(struct remote_session *session, size_t size);
void gauge_end_upload(struct remote_session *session, struct gauge_mark mark, size_t size);

/* Whether a Data reply answers the test under way. */
bool gauge_expects(const struct gauge *gauge, uint64_t sequence, uint64_t size);

/* Call around the bytes of every Data reply. */
void gauge_begin_data(struct remote_session *session, bool prompt);
void gauge_end_data(struct remote_session *session, uint64_t sequence, size_t size);

/* The server failed this command, which may have been a test. */
void gauge_cancel(struct gauge *gauge, uint64_t sequence);

void gauge_tell_server(struct remote_session *session);

/* Takes a reading of the server's clock that has just arrived. */
void gauge_set_clock(struct gauge *gauge, uint64_t server_ns);

/* The server's times appear late by the quickest reply's journey, so they fall between a command's
 * sending and the news of its end. */
static inline uint64_t gauge_local_time(const struct gauge *gauge, uint64_t server_ns)
{
    return server_ns + gauge->clock_offset;
}

#endif
