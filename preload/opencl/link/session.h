/*
 * One connection and all that lives on it, under one lock. Functions in this folder expect that
 * lock unless they say otherwise.
 *
 * A session has no thread of its own. Whoever needs a reply reads the socket (stream.c), and the
 * pool's thread attends to it when nobody does (connection.c).
 */
#ifndef PRELOAD_OPENCL_LINK_SESSION_H
#define PRELOAD_OPENCL_LINK_SESSION_H

#include <pthread.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "common/error.h"
#include "common/log.h"
#include "preload/opencl/link/contents.h"
#include "preload/opencl/link/gauge.h"
#include "preload/opencl/link/memo.h"
#include "preload/opencl/link/replies.h"
#include "preload/opencl/link/stream.h"

/* What calls return, and events end with, once the server is gone. */
#define ERROR_SERVER_LOST CL_OUT_OF_RESOURCES

enum session_state {
    SESSION_CONNECTING,
    SESSION_READY,
    SESSION_DRAINING, /* still works, but the server asks us to leave */
    SESSION_LOST      /* for good */
};

/* The launches that had not been seen to end when the worker died; 0 for none. */
struct crash {
    bool happened;
    uint64_t first_suspect;
    uint64_t last_suspect;
};

/* What a pool shares with its sessions. It outlasts them. */
struct session_home {
    uint64_t timeout_ns;
    void (*summon)(struct session_home *home); /* has the pool's thread call stream_attend */
    atomic_bool serves_devices;                /* there is no local driver to fall back to */
    atomic_bool has_lost_offers;               /* see contents_offer() */
    _Atomic uint64_t bytes_sent;
    _Atomic uint64_t bytes_received;
    _Atomic uint64_t round_trips;
};

struct session {
    atomic_uint references;
    _Atomic enum session_state state;

    struct session_home *home;
    const char *address;

    pthread_mutex_t lock;
    int fault;          /* a negative errno once the connection has failed */
    struct error cause; /* worded to follow the address and a colon */
    /* These, and the cause, need no lock once it is lost. */
    struct crash crash;
    bool was_late;   /* we gave it up at a deadline */
    bool was_wedged; /* though it still sent heartbeats */

    struct stream stream;
    struct ledger ledger;
    struct incoming incoming;
    XXH3_state_t *hasher; /* of the incoming bytes, while the cache holds them and the link waits */
    struct gauge gauge;
    struct memos memos;
    struct contents contents;

    /* Each is set once, and then needs no lock. The first may be an earlier run's, with the same
     * stamp. */
    Wire__Welcome *welcome;
    Wire__Welcome *_Atomic greeting;

    uint64_t last_name;
    uint64_t live_names;
    uint64_t memory_bytes;

    struct list lanes;
    struct list asking;      /* the programs that await an answer */
    size_t unwanted_answers; /* to programs that have been released */
};

/* Returns a connecting session of one reference, or NULL. `address` must last. */
struct session *session_create(struct session_home *home, const char *address);

/* These need no lock. The second accepts NULL. */
struct session *session_retain(struct session *session);
void session_release(struct session *session);

/* Takes a reference and the lock, and returns its argument. */
struct session *session_enter(struct session *session);

/* The same, but returns false if the lock stays taken, as it may while a write waits. */
bool session_try_enter(struct session *session);

void session_leave(struct session *session);

static inline void session_leave_scope(struct session **session)
{
    session_leave(*session);
}

/* Holds the lock to the end of the block. */
#define SESSION_GUARD(held)                                                         \
    __attribute__((cleanup(session_leave_scope))) UNUSED struct session *guarded_ = \
        session_enter(held)

static inline bool session_is_lost(const struct session *session)
{
    return session->state == SESSION_LOST;
}

/* Ends the connection. A session that is still connecting may go on to another address; any other
 * is lost. Returns `fault`, a negative errno. */
int session_fail(struct session *session, int fault, const char *format, ...) PRINTF_LIKE(3, 4);

void session_lose(struct session *session);

/* For a forked child; needs no lock. */
void session_abandon(struct session *session);

/* The handshake has told the stamp of the welcome. If that is an earlier run's, the session is
 * ready. */
void session_foresee(struct session *session, uint64_t stamp);

/* Takes the server's first reply. Returns 0, or a negative errno after session_fail. */
int session_welcome(struct session *session, const Wire__Welcome *welcome);

/* The level for the server's failures: only a local driver makes up for them. */
enum log_level session_log_level(const struct session *session);

/* Names on the server. Releasing 0 does nothing. */
cl_int session_new_name(struct session *session, uint64_t *name);
void session_release_name(struct session *session, uint64_t name);

#endif
