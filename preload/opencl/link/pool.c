#include "preload/opencl/link/pool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/random.h"
#include "common/settings.h"
#include "common/thread.h"
#include "preload/opencl/link/answers.h"
#include "preload/opencl/link/connection.h"
#include "preload/opencl/link/description.h"
#include "wire/address.h"
#include "wire/key.h"

#define DEFAULT_TIMEOUT_S 5.0
#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 10000
#define URGENT_PAUSE_NS (250 * NS_PER_MS)

/* A lost session is replaced at once, but not for ever if none of them lasts. */
#define LASTING_NS (2 * NS_PER_S)
#define QUICK_RETRIES 3

#define MOST_CONNECTIONS (2 * MOST_SERVERS)

struct listed {
    struct pool *pool;
    char *text;
    struct address address;
    struct key key;
    struct connection connections[2]; /* one may be draining while the other takes over */
    struct connection *current;
    uint64_t retry_ns;        /* when to connect again, or 0 */
    uint64_t urgent_retry_ns; /* the same, while somebody insists */
    size_t turn;
    unsigned failures;
    unsigned short_lives;
    uint64_t ready_ns;

    /* Under the pool's lock. */
    struct session *session; /* connecting or ready, or just lost; counted */
    bool failed;             /* since it was last ready */
    bool is_hopeless;        /* the failure is not one that passes */
    struct error cause;
};

struct pool {
    struct session_home home;
    bool insecure;
    struct listed servers[MOST_SERVERS];
    size_t count;
    uint64_t random;

    pthread_mutex_t bell_lock;
    struct bell bell; /* summons the thread, which alone changes it */
    atomic_bool summoned;
    atomic_bool running;
    atomic_uint insisting; /* threads in pool_insist() */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool started;
    bool warned;
};

/* ---- Settings ---- */

static int add_server(struct pool *pool, const char *text, const struct settings *settings,
                      struct error *error)
{
    if (pool->count == MOST_SERVERS)
        return settings_reject(settings, SETTING_SERVERS, "a list of at most 8 servers", error);
    struct listed *server = &pool->servers[pool->count];
    if (address_parse(text, &server->address, NULL) < 0 || strcmp(server->address.port, "0") == 0)
        return settings_reject(settings, SETTING_SERVERS,
                               "HOST:PORT[,HOST:PORT...], with ports from 1 to 65535", error);
    server->text = strdup(text);
    if (!server->text)
        return error_set(error, -ENOMEM, "out of memory");
    server->pool = pool;
    pool->count++;
    return 0;
}

static int read_servers(struct pool *pool, const struct settings *settings, struct error *error)
{
    static const char separators[] = SETTINGS_SEPARATORS;
    const char *setting = settings_get(settings, SETTING_SERVERS);
    AUTO_FREE char *list = strdup(setting ? setting : "");
    if (!list)
        return error_set(error, -ENOMEM, "out of memory");
    char *rest;
    for (char *text = strtok_r(list, separators, &rest); text;
         text = strtok_r(NULL, separators, &rest)) {
        int result = add_server(pool, text, settings, error);
        if (result < 0)
            return result;
    }
    if (pool->count == 0)
        return error_set(error, -EINVAL, "no server is named; set EOFFLOAD_SERVERS=HOST:PORT");
    return 0;
}

static int read_security(struct pool *pool, const struct settings *settings, struct error *error)
{
    int result = settings_get_bool(settings, SETTING_INSECURE, &pool->insecure, error);
    for (size_t i = 0; i < pool->count && result == 0 && !pool->insecure; i++)
        result = key_load_for(settings, &pool->servers[i].address, &pool->servers[i].key, error);
    return result;
}

static void summon(struct session_home *home)
{
    struct pool *pool = CONTAINER_OF(home, struct pool, home);
    if (!pool->running || atomic_exchange(&pool->summoned, true))
        return;
    pthread_mutex_lock(&pool->bell_lock);
    bell_ring(&pool->bell);
    pthread_mutex_unlock(&pool->bell_lock);
}

static int init_pool(struct pool *pool, const struct settings *settings, struct error *error)
{
    double timeout_s = DEFAULT_TIMEOUT_S;
    int result = settings_get_number(settings, SETTING_TIMEOUT, 0.1, 86400, &timeout_s, error);
    if (result == 0)
        result = read_servers(pool, settings, error);
    if (result == 0)
        result = read_security(pool, settings, error);
    if (result < 0) {
        while (pool->count) {
            free(pool->servers[--pool->count].text);
            key_wipe(&pool->servers[pool->count].key);
        }
        return result;
    }
    pool->home.timeout_ns = (uint64_t)(timeout_s * (double)NS_PER_S);
    pool->home.summon = summon;
    pool->random = clock_now_ns();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_mutex_init(&pool->bell_lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    return 0;
}

int pool_create(const struct settings *settings, struct pool **pool, struct error *error)
{
    AUTO_FREE struct pool *created = calloc(1, sizeof *created);
    int result =
        created ? init_pool(created, settings, error) : error_set(error, -ENOMEM, "out of memory");
    if (result == 0)
        *pool = TAKE(created);
    return result;
}

/* ---- The pool's thread ---- */

/* Needs the lock. */
static bool all_failed(const struct pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        if (!pool->servers[i].failed)
            return false;
    return true;
}

/* Needs the lock. */
static void warn_once(struct pool *pool)
{
    if (pool->warned || pool->insisting || !all_failed(pool))
        return;
    pool->warned = true;
    char causes[1024] = "";
    for (size_t i = 0, used = 0; i < pool->count && used < sizeof causes; i++)
        used += (size_t)snprintf(causes + used, sizeof causes - used, "%s%s: %s", i ? "; " : "",
                                 pool->servers[i].text, pool->servers[i].cause.message);
    log_warn("cannot use server%s %s", pool->count > 1 ? "s" : "", causes);
}

/* Replaces the server's session, and marks the server as failed if there is a `cause`. */
static void publish(struct listed *server, struct session *session, int fault, const char *cause)
{
    struct pool *pool = server->pool;
    pthread_mutex_lock(&pool->lock);
    struct session *previous = server->session;
    server->session = session;
    if (cause) {
        server->failed = true;
        server->is_hopeless =
            fault == -EACCES || fault == -EPROTO || fault == -EBADMSG || fault == -EMSGSIZE;
        error_format(&server->cause, "%s", cause);
        warn_once(pool);
    }
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    session_release(previous);
}

static void back_off(struct listed *server, int fault, const char *cause)
{
    uint64_t pause_ms = (uint64_t)FIRST_PAUSE_MS << MIN(server->failures, 10);
    if (fault == -EACCES || pause_ms > LONGEST_PAUSE_MS)
        pause_ms = LONGEST_PAUSE_MS;
    /* Clients that lost a server together should not all come back together. */
    pause_ms -= random_below(&server->pool->random, pause_ms / 2);
    /* So that the next run neither waits for it nor goes by its limits. */
    if (server->failures++ == 0 && fault != -ENOMEM)
        answers_keep(&((Wire__Welcome)WIRE__WELCOME__INIT).base, server->text);
    log_debug("server %s: %s; trying again in %ju ms", server->text, cause, (uintmax_t)pause_ms);
    publish(server, NULL, fault, cause);
    server->retry_ns = clock_now_ns() + pause_ms * NS_PER_MS;
    server->urgent_retry_ns =
        fault == -EACCES ? server->retry_ns : clock_now_ns() + URGENT_PAUSE_NS;
}

static void connect_server(struct listed *server)
{
    struct connection *connection = &server->connections[0];
    if (connection->phase != CONNECTION_FREE)
        connection++;
    if (connection->phase != CONNECTION_FREE) {
        back_off(server, -EBUSY, "it is stopping");
        return;
    }
    /* The first session was made by pool_start. */
    struct session *session =
        server->session ? server->session : session_create(&server->pool->home, server->text);
    if (!session) {
        back_off(server, -ENOMEM, "out of memory or file descriptors");
        return;
    }
    if (!server->session)
        publish(server, session, 0, NULL);
    server->current = connection;
    connection_start(connection, session_retain(session), server->turn);
}

static void on_ready(struct listed *server)
{
    struct pool *pool = server->pool;
    log_info("connected to server %s", server->text);
    server->ready_ns = clock_now_ns();
    server->turn += server->current->tried == SIZE_MAX ? 0 : server->current->tried - 1;
    pthread_mutex_lock(&pool->lock);
    server->failed = server->is_hopeless = false;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void on_change(struct connection *connection, enum session_state state)
{
    struct listed *server = connection->owner;
    if (connection != server->current)
        return;
    if (state == SESSION_READY) {
        on_ready(server);
        return;
    }

    bool was_ready = server->ready_ns;
    if (was_ready && clock_now_ns() - server->ready_ns >= LASTING_NS)
        server->failures = server->short_lives = 0;
    server->current = NULL;
    server->ready_ns = 0;
    server->turn += was_ready; /* another address may be better than the one that let us down */

    /* A server that has fallen silent would keep a waiting program for a second timeout. */
    if (was_ready && connection->fault != -ETIMEDOUT && server->short_lives++ < QUICK_RETRIES) {
        publish(server, NULL, 0, NULL);
        server->retry_ns = clock_now_ns();
    } else {
        back_off(server, connection->fault,
                 state == SESSION_DRAINING ? "it is stopping" : connection->cause.message);
    }
}

/* The sockets to watch, with the bell last. */
struct watch {
    struct pollfd sources[MOST_CONNECTIONS + 1];
    struct connection *connections[MOST_CONNECTIONS];
    size_t count;
    uint64_t due_ns;
};

static void watch_server(struct watch *watch, struct listed *server)
{
    if (server->retry_ns && server->urgent_retry_ns && server->pool->insisting)
        server->retry_ns = MIN(server->retry_ns, server->urgent_retry_ns);
    if (server->retry_ns && clock_now_ns() >= server->retry_ns) {
        server->retry_ns = 0;
        connect_server(server);
    }
    if (server->retry_ns)
        watch->due_ns = MIN(watch->due_ns, server->retry_ns);
    for (size_t i = 0; i < ARRAY_SIZE(server->connections); i++) {
        struct connection *connection = &server->connections[i];
        if (connection->phase == CONNECTION_FREE)
            continue;
        watch->due_ns = MIN(watch->due_ns, connection->due_ns);
        watch->sources[watch->count] = (struct pollfd){
            connection->events ? connection->socket.fd : -1, (short)connection->events, 0};
        watch->connections[watch->count++] = connection;
    }
}

/* The program may have closed it, and then the thread goes by the clock until it has another. */
static void answer_bell(struct pool *pool)
{
    pthread_mutex_lock(&pool->bell_lock);
    if (bell_is_open(&pool->bell)) {
        bell_silence(&pool->bell);
    } else {
        bell_close(&pool->bell);
        bell_open(&pool->bell);
    }
    pthread_mutex_unlock(&pool->bell_lock);
}

static void run_round(struct pool *pool)
{
    struct watch watch = {.due_ns = clock_now_ns() + LONGEST_PAUSE_MS * NS_PER_MS};
    for (size_t i = 0; i < pool->count; i++)
        watch_server(&watch, &pool->servers[i]);
    struct pollfd *bell = &watch.sources[watch.count];
    *bell = (struct pollfd){pool->bell.heard.fd ? pool->bell.heard.fd : -1, POLLIN, 0};
    uint64_t wait_ns = watch.due_ns - MIN(watch.due_ns, clock_now_ns());
    poll(watch.sources, watch.count + 1, (int)((wait_ns + NS_PER_MS - 1) / NS_PER_MS));

    if (bell->revents || bell->fd < 0 || pool->summoned)
        answer_bell(pool);
    bool summoned = atomic_exchange(&pool->summoned, false);
    for (size_t i = 0; i < watch.count; i++) {
        bool is_ready = watch.sources[i].revents;
        if (summoned || is_ready || clock_now_ns() >= watch.connections[i]->due_ns)
            connection_attend(watch.connections[i], is_ready);
    }
}

static void *run(void *argument)
{
    for (;;)
        run_round(argument);
    return NULL;
}

static void init_server(struct listed *server)
{
    struct pool *pool = server->pool;
    server->retry_ns = clock_now_ns();
    for (size_t i = 0; i < ARRAY_SIZE(server->connections); i++) {
        struct connection *connection = &server->connections[i];
        connection->address = &server->address;
        connection->key = pool->insecure ? NULL : &server->key;
        connection->listener = on_change;
        connection->owner = server;
    }
    server->session = session_create(&pool->home, server->text);
}

static int start_thread(struct pool *pool)
{
    int result = bell_open(&pool->bell);
    if (result < 0)
        return result;
    for (size_t i = 0; i < pool->count; i++)
        init_server(&pool->servers[i]);
    pool->running = true;

    pthread_t thread;
    result = thread_start(&thread, "eoffload-pool", run, pool);
    if (result == 0)
        pthread_detach(thread);
    return result;
}

/* ---- Any thread ---- */

void pool_start(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    int result = pool->started ? 0 : start_thread(pool);
    pool->started = true;
    for (size_t i = 0; result < 0 && i < pool->count; i++) {
        struct listed *server = &pool->servers[i];
        session_release(TAKE(server->session));
        server->failed = true;
        error_format(&server->cause, "cannot start a thread: %s", strerror(-result));
        warn_once(pool);
    }
    pthread_mutex_unlock(&pool->lock);
}

size_t pool_size(const struct pool *pool)
{
    return pool->count;
}

uint64_t pool_timeout_ns(const struct pool *pool)
{
    return pool->home.timeout_ns;
}

struct session *pool_session(struct pool *pool, size_t index)
{
    pthread_mutex_lock(&pool->lock);
    struct session *session = pool->servers[index].session;
    session = session && session->state <= SESSION_READY ? session_retain(session) : NULL;
    pthread_mutex_unlock(&pool->lock);
    return session;
}

static int find_ready(const struct pool *pool, uint64_t devices)
{
    for (size_t i = 0; i < pool->count; i++) {
        const struct session *session = pool->servers[i].session;
        if (session && session->state == SESSION_READY &&
            (!devices || description_hash(session->welcome) == devices))
            return (int)i;
    }
    return -1;
}

bool pool_wait(struct pool *pool)
{
    pool_start(pool);
    pthread_mutex_lock(&pool->lock);
    bool ready;
    while (!(ready = find_ready(pool, 0) >= 0) && !all_failed(pool))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return ready;
}

static bool is_any_connecting(const struct pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        const struct listed *server = &pool->servers[i];
        if (!server->failed && (!server->session || server->session->state == SESSION_CONNECTING))
            return true;
    }
    return false;
}

bool pool_is_connecting(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    bool is_so = is_any_connecting(pool);
    pthread_mutex_unlock(&pool->lock);
    return is_so;
}

void pool_await_all(struct pool *pool, uint64_t deadline_ns)
{
    pool_start(pool);
    pthread_mutex_lock(&pool->lock);
    while (is_any_connecting(pool) && thread_wait_until(&pool->changed, &pool->lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&pool->lock);
}

bool pool_has_failed(struct pool *pool, size_t index)
{
    pthread_mutex_lock(&pool->lock);
    bool failed = pool->servers[index].failed;
    pthread_mutex_unlock(&pool->lock);
    return failed;
}

const char *pool_address(const struct pool *pool, size_t index)
{
    return pool->servers[index].text;
}

static bool is_hopeless(const struct pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        if (!pool->servers[i].is_hopeless)
            return !pool->running;
    }
    return true;
}

int pool_insist(struct pool *pool, uint64_t devices, uint64_t deadline_ns)
{
    pool->insisting++;
    pool_start(pool);
    summon(&pool->home);
    pthread_mutex_lock(&pool->lock);
    int found;
    while ((found = find_ready(pool, devices)) < 0 && !is_hopeless(pool)) {
        uint64_t now_ns = clock_now_ns();
        if (now_ns >= deadline_ns && (devices || all_failed(pool)))
            break;
        thread_wait_until(&pool->changed, &pool->lock, now_ns + URGENT_PAUSE_NS);
    }
    pool->insisting--;
    if (found < 0)
        warn_once(pool);
    pthread_mutex_unlock(&pool->lock);
    return found;
}

void pool_abandon(struct pool *pool)
{
    pool->running = false;
    pool->started = true;
    pthread_mutex_init(&pool->lock, NULL);
    for (size_t i = 0; i < pool->count; i++) {
        struct listed *server = &pool->servers[i];
        server->failed = true;
        if (server->session)
            session_abandon(server->session);
        for (size_t j = 0; j < ARRAY_SIZE(server->connections); j++)
            connection_abandon(&server->connections[j]);
    }
}

struct traffic pool_traffic(struct pool *pool)
{
    const struct session_home *home = &pool->home;
    return (struct traffic){home->bytes_sent, home->bytes_received, home->round_trips};
}

void pool_serve_devices(struct pool *pool)
{
    pool->home.serves_devices = true;
}
