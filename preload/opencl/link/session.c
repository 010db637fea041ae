#include "preload/opencl/link/session.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/clock.h"
#include "preload/opencl/link/answers.h"
#include "wire/channel.h"
#include "wire/protocol.h"

#define LOCK_PATIENCE_NS (10 * NS_PER_MS)

struct session *session_create(struct session_home *home, const char *address)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->hasher = XXH3_createState();
    if (!session->hasher || stream_init(&session->stream) < 0) {
        XXH3_freeState(session->hasher);
        free(session);
        return NULL;
    }
    session->references = 1;
    session->state = SESSION_CONNECTING;
    session->home = home;
    session->address = address;
    pthread_mutex_init(&session->lock, NULL);
    ledger_init(&session->ledger);
    gauge_init(&session->gauge, address);
    memos_init(&session->memos);
    list_init(&session->lanes);
    list_init(&session->asking);
    return session;
}

struct session *session_retain(struct session *session)
{
    atomic_fetch_add_explicit(&session->references, 1, memory_order_relaxed);
    return session;
}

void session_release(struct session *session)
{
    if (!session || --session->references > 0)
        return;
    stream_destroy(&session->stream);
    XXH3_freeState(session->hasher);
    ledger_destroy(&session->ledger);
    gauge_destroy(&session->gauge);
    memos_destroy(&session->memos);
    contents_destroy(&session->contents);
    if (session->greeting != session->welcome)
        wire__welcome__free_unpacked(session->greeting, NULL);
    wire__welcome__free_unpacked(session->welcome, NULL);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

struct session *session_enter(struct session *session)
{
    pthread_mutex_lock(&session_retain(session)->lock);
    return session;
}

bool session_try_enter(struct session *session)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec deadline = clock_timespec(clock_ns(now) + LOCK_PATIENCE_NS);
    if (pthread_mutex_timedlock(&session->lock, &deadline) != 0)
        return false;
    session_retain(session);
    return true;
}

void session_leave(struct session *session)
{

    bool summon = stream_lacks_attention(session);
    pthread_mutex_unlock(&session->lock);
    if (summon)
        session->home->summon(session->home);
    session_release(session);
}

enum log_level session_log_level(const struct session *session)
{
    return session->home->serves_devices ? LOG_LEVEL_WARN : LOG_LEVEL_INFO;
}

int session_fail(struct session *session, int fault, const char *format, ...)
{
    if (session->fault)
        return session->fault;
    session->fault = fault;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(session->cause.message, sizeof session->cause.message, format, arguments);
    va_end(arguments);

    if (session->state == SESSION_CONNECTING) {
        session->home->summon(session->home);
    } else {
        log_info("lost server %s: %s", session->address, session->cause.message);
        session_lose(session);
    }
    return fault;
}

void session_lose(struct session *session)
{
    if (!session->fault)
        session->fault = -ECANCELED;
    if (session->contents.met_count)
        session->home->has_lost_offers = true;
    session->state = SESSION_LOST;
    stream_hang_up(session);
    session->home->summon(session->home);
}

void session_abandon(struct session *session)
{
    pthread_mutex_init(&session->lock, NULL);
    pthread_mutex_init(&session->gauge.lock, NULL);
    session->fault = -ECANCELED;
    session->state = SESSION_LOST;

    stream_abandon(&session->stream);
}

static void become_ready(struct session *session, Wire__Welcome *welcome)
{
    session->welcome = welcome;
    gauge_welcome(session);
    session->state = SESSION_READY;
    stream_welcome(session);
    stream_notify(session);
}

void session_foresee(struct session *session, uint64_t stamp)
{
    Wire__Welcome *earlier = stamp && !session->fault
                                 ? answers_recall(&wire__welcome__descriptor, session->address)
                                 : NULL;
    if (earlier && earlier->stamp == stamp)
        become_ready(session, earlier);
    else
        wire__welcome__free_unpacked(earlier, NULL);
}

int session_welcome(struct session *session, const Wire__Welcome *welcome)
{
    if (welcome->version < WIRE_OLDEST_VERSION || welcome->version > WIRE_VERSION)
        return session_fail(session, -EPROTO,
                            "it speaks version %u of the protocol; install the same release on "
                            "both ends",
                            welcome->version);
    if (!welcome->limits || welcome->n_devices == 0)
        return session_fail(session, -EBADMSG, "it offers no device");
    if (welcome->stamp && (!session->welcome || session->welcome->stamp != welcome->stamp))
        answers_keep(&welcome->base, session->address);
    if (session->welcome && session->welcome->stamp != welcome->stamp)
        return session_fail(session, -ESTALE, "its devices have just changed");
    session->greeting = (Wire__Welcome *)channel_copy_message(&welcome->base);
    if (!session->greeting)
        return session_fail(session, -ENOMEM, "out of memory");
    if (!session->welcome)
        become_ready(session, session->greeting);
    return 0;
}

cl_int session_new_name(struct session *session, uint64_t *name)
{
    uint64_t limit = session->welcome ? session->welcome->limits->objects : 0;
    if (limit && session->live_names >= limit) {
        log_write(session_log_level(session), "server %s allows a client only %ju objects",
                  session->address, (uintmax_t)limit);
        return CL_OUT_OF_RESOURCES;
    }
    session->live_names++;
    *name = ++session->last_name;
    return CL_SUCCESS;
}

void session_release_name(struct session *session, uint64_t name)
{
    if (name == 0)
        return;
    session->live_names--;
    stream_release_later(session, name);
}
