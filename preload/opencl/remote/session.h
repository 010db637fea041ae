/*
 * One connection and all that lives on it, under one lock. Functions in this folder expect that
 * lock unless they are entry points or say otherwise.
 *
 * A session has no thread of its own. Whoever needs a reply reads the socket (stream.c), and the
 * pool's thread attends to it when nobody does (connection.c).
 */
#ifndef PRELOAD_OPENCL_REMOTE_SESSION_H
#define PRELOAD_OPENCL_REMOTE_SESSION_H

#include "common/log.h"
#include "preload/opencl/remote/device.h"
#include "preload/opencl/remote/gauge.h"
#include "preload/opencl/remote/ledger.h"
#include "preload/opencl/remote/memo.h"
#include "preload/opencl/remote/replies.h"
#include "preload/opencl/remote/stream.h"

#include <pthread.h>
#include <xxhash.h>

/* What calls return, and events end with, once the server is gone. */
#define SESSION_LOST CL_OUT_OF_RESOURCES

/* What a pool shares with its sessions. It outlasts them. */
struct session_home {
    uint64_t timeout_ns;
    void (*summon)(struct session_home *home); /* has the pool's thread call stream_attend */
    atomic_bool serves_devices;                /* there is no local driver to fall back to */
    _Atomic uint64_t bytes_sent;
    _Atomic uint64_t bytes_received;
    _Atomic uint64_t round_trips;
    struct remote_counters counters;
};

struct remote_session {
    atomic_uint references;
    _Atomic enum remote_state state;
    atomic_bool crashed;
    struct session_home *home;
    const char *address;

    pthread_mutex_t lock;
    int fault;          /* a negative errno once the connection has failed */
    struct error cause; /* worded to follow the address and a colon */
    bool cleared;       /* lost, and all that was under way has been failed */

    struct stream stream;
    struct ledger ledger;
    struct incoming incoming;
    XXH3_state_t *hasher; /* of the incoming bytes, while the cache holds them and the link waits */
    struct gauge gauge;
    struct memos memos;

    Wire__Welcome *welcome; /* set once; then it and the devices need no lock */
    struct _cl_device_id devices[DEVICE_MOST];
    cl_uint device_count;

    uint64_t last_name;
    uint64_t live_names;
    uint64_t memory_bytes;

    struct list contexts;
    struct list held; /* commands behind user events, in the order of their calls */
    struct list due_destructors;
};

/* Returns a connecting session of one reference, or NULL. `address` must last. */
struct remote_session *session_create(struct session_home *home, const char *address);

/* Needs no lock. */
struct remote_session *session_retain(struct remote_session *session);

/* Takes a reference and the lock, and returns its argument. */
struct remote_session *session_enter(struct remote_session *session);

/* The same, but returns false if the lock stays taken, as it may while a write waits. */
bool session_try_enter(struct remote_session *session);

void session_leave(struct remote_session *session);

static inline void session_leave_scope(struct remote_session **session)
{
    session_leave(*session);
}

/* Holds the lock to the end of the block. */
#define SESSION_GUARD(session)                                                             \
    __attribute__((cleanup(session_leave_scope))) UNUSED struct remote_session *guarded_ = \
        session_enter(session)

static inline bool session_is_lost(const struct remote_session *session)
{
    return session->state == REMOTE_LOST;
}

/* Ends the connection. A session that is still connecting may go on to another address; any other
 * is lost. Returns `fault`, a negative errno. */
int session_fail(struct remote_session *session, int fault, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* What was under way fails when the lock is next left, so callers' lists stay as they are. */
void session_lose(struct remote_session *session);

/* For a forked child; needs no lock. */
void session_abandon(struct remote_session *session);

/* Takes the server's first reply. Returns 0, or a negative errno after session_fail. */
int session_welcome(struct remote_session *session, const Wire__Welcome *welcome);

/* Lets go of the lock while it waits. Returns CL_SUCCESS once the devices are known, even if the
 * session has been lost since. */
cl_int session_await_welcome(struct remote_session *session);

/* Lets the callbacks of what the program has waited for run. Call it with no lock held. */
void session_await_callbacks(const struct session_home *home);

/* The level for the server's failures: the router makes up for them, but nothing else does. */
enum log_level session_log_level(const struct remote_session *session);

/* Names on the server. Releasing 0 does nothing. */
cl_int session_new_name(struct remote_session *session, uint64_t *name);
void session_release_name(struct remote_session *session, uint64_t name);

#endif
