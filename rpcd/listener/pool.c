#include "rpcd/listener/pool.h"

#include "rpcd/listener/server.h"
#include "rpcd/listener/spawn.h"
#include "rpcd/listener/tether.h"
#include "rpcd/listener/workspace.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/resource.h>

/* Loading a driver takes a core for a while, which a client that has just come needs more. */
#define RESTOCK_DELAY_MS 250
#define RETRY_DELAY_MS 5000

/* One that hangs in its driver would keep others from starting. */
#define LONGEST_START_MS 120000

/* For a worker to end by itself, before it is killed. */
#define PARTING_GRACE_MS 1000

#define MOST_LINGERING 4
#define LONGEST_LINGERING_MS 300000
#define LINGERING_NICENESS 10

/* A worker that floods its socket must not hold up the loop. */
#define REPORTS_AT_ONCE 64

#define NO_PLACE "none of /dev/shm, $TMPDIR and /var/tmp has room for builds and lets programs run"

struct worker {
    struct pool *pool;
    struct list node;
    char key_id[KEY_ID_LENGTH + 1];
    char client[ADDRESS_TEXT_SIZE];
    bool ready;
    uint64_t stamp; /* of its welcome, once it is ready */
    bool explained; /* it has said why it failed */
    bool doomed;
    bool has_notice; /* to leave, which is never taken back */
    bool lingers;

    struct workspace workspace;
    struct tether tether;
    uv_process_t process;
    uv_timer_t deadline;
    int control;
    uv_poll_t control_poll;
    /* Kept so that we see a client leave, however stuck its worker is. -1 in a spare. */
    int socket;
    uv_poll_t socket_poll;
    unsigned open_handles;
};

static bool is_spare(const struct worker *worker)
{
    return worker->socket < 0 && !worker->doomed;
}

static bool has_client(const struct worker *worker)
{
    return worker->socket >= 0 && !worker->lingers;
}

static void kill_now(uv_timer_t *deadline)
{
    struct worker *worker = deadline->data;
    kill(-worker->process.pid, SIGKILL);
}

static void doom(struct worker *worker, uint64_t delay_ms)
{
    if (!worker->doomed || delay_ms < uv_timer_get_due_in(&worker->deadline))
        uv_timer_start(&worker->deadline, kill_now, delay_ms, 0);
    worker->doomed = true;
}

static void note_abandonment(const struct worker *worker)
{
    struct server *server = worker->pool->server;
    server->counters.abandoned++;
    server->abandonment.latest_ms = uv_now(&server->loop);
    log_info("%s gave up on a launch", worker->client);
    if (++server->abandonment.in_a_row == ABANDONMENTS_WHEN_STUCK)
        log_warn("%d clients in a row have given up on a launch, so the device may be stuck; "
                 "check its driver",
                 ABANDONMENTS_WHEN_STUCK);
}

static void end_lingering(uv_timer_t *deadline)
{
    const struct worker *worker = deadline->data;
    log_warn("gave up the builds of %s, %d s after it left", worker->client,
             LONGEST_LINGERING_MS / 1000);
    kill_now(deadline);
}

/* Its client's place is free from here on, and it can send nothing more. */
static void let_linger(struct worker *worker)
{
    struct pool *pool = worker->pool;
    if (!has_client(worker) || worker->has_notice || pool->lingering == MOST_LINGERING) {
        doom(worker, 0);
        return;
    }
    log_info("%s left, and its builds go on", worker->client);
    uv_poll_stop(&worker->socket_poll);
    shutdown(worker->socket, SHUT_WR);
    worker->lingers = worker->doomed = true;
    pool->clients--;
    pool->lingering++;
    setpriority(PRIO_PGRP, (id_t)worker->process.pid, LINGERING_NICENESS);
    uv_timer_start(&worker->deadline, end_lingering, LONGEST_LINGERING_MS, 0);
}

static void take_report(struct worker *worker, struct report *report)
{
    struct server *server = worker->pool->server;
    report->text[sizeof report->text - 1] = '\0';
    if (report->kind == REPORT_TOTALS) {
        server->counters.launches += report->launches;
        server->counters.bytes_received += report->bytes_received;
        server->counters.bytes_sent += report->bytes_sent;
        if (report->was_abandoned)
            note_abandonment(worker);
        if (report->lingers)
            let_linger(worker);
    } else if (report->kind == REPORT_WORKING) {
        server->abandonment.in_a_row = 0;
    } else if (!worker->ready && report->kind == REPORT_READY) {
        worker->ready = true;
        worker->stamp = report->stamp;
        if (!worker->doomed)
            uv_timer_stop(&worker->deadline);
        worker->pool->loading--;
        worker->pool->failing = false;
        server_on_worker_ready(server, report);
        lobby_advance(&server->lobby);
    } else if (!worker->ready) {
        worker->explained = true;
        server_on_worker_failed(server, report->text,
                                report->kind == REPORT_NO_DEVICE ? &report->gpus : NULL);
    }
}

static void read_reports(struct worker *worker)
{
    struct report report;
    int result = 0;
    for (int count = 0; count < REPORTS_AT_ONCE && result == 0; count++) {
        result = control_receive(worker->control, &report, sizeof report, NULL);
        if (result == 0)
            take_report(worker, &report);
    }
    if (result < 0 && result != -EAGAIN)
        uv_poll_stop(&worker->control_poll);
}

static void on_control(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    read_reports(poll->data);
}

static void on_client_gone(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    uv_poll_stop(poll);
    doom(poll->data, PARTING_GRACE_MS);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct worker *worker = handle->data;
    if (--worker->open_handles == 0)
        free(worker);
}

static void close_handle(struct worker *worker, void *member)
{
    uv_handle_t *handle = member;
    if (handle->type == UV_UNKNOWN_HANDLE)
        return;
    handle->data = worker;
    worker->open_handles++;
    uv_close(handle, on_handle_closed);
}

static void discard(struct worker *worker)
{
    struct server *server = worker->pool->server;
    close_handle(worker, &worker->process);
    close_handle(worker, &worker->deadline);
    close_handle(worker, &worker->control_poll);
    close_handle(worker, &worker->socket_poll);
    cleanup_close(&worker->control);
    if (worker->socket >= 0) {
        caller_part(&server->parting, worker->socket);
        cache_note_use(&server->cache);
    }
    worker->pool->clients -= has_client(worker);
    worker->pool->lingering -= worker->lingers;
    worker->pool->loading -= !worker->ready;
    tether_cut(&worker->tether);
    workspace_destroy(&worker->workspace);
    list_remove(&worker->node);
    worker->pool->count--;
}

static void on_restock(uv_timer_t *timer)
{
    pool_restock(timer->data);
}

static void restock_later(struct pool *pool)
{
    if (!uv_is_active((uv_handle_t *)&pool->restock))
        uv_timer_start(&pool->restock, on_restock, RETRY_DELAY_MS, 0);
}

static void note_failure(struct worker *worker, int64_t status, int signal)
{
    struct pool *pool = worker->pool;
    struct error how;
    if (signal)
        error_format(&how, "died of signal %d (%s)", signal, strsignal(signal));
    else
        error_format(&how, "ended with status %d", (int)status);
    pool->server->counters.worker_failures++;
    if (worker->ready) {
        log_warn("the worker of %s %s", worker->client[0] ? worker->client : "no client",
                 how.message);
    } else if (!worker->explained) {
        struct error cause;
        error_format(&cause, "a worker %s while it loaded the OpenCL driver", how.message);
        server_on_worker_failed(pool->server, cause.message, NULL);
    }
    pool->failing |= !worker->ready;
    restock_later(pool);
}

static void on_worker_exit(uv_process_t *process, int64_t status, int signal)
{
    struct worker *worker = process->data;
    struct pool *pool = worker->pool;
    read_reports(worker);
    if ((status != 0 || signal != 0) && !(worker->doomed && signal == SIGKILL))
        note_failure(worker, status, signal);
    else if (has_client(worker))
        log_info("%s left", worker->client);
    discard(worker);
    lobby_advance(&pool->server->lobby);
    if (pool->clients == 0)
        malloc_trim(0); /* what a crowd's handshakes took */
    if (pool->count == 0)
        server_on_pool_empty(pool->server);
}

static int launch(struct worker *worker)
{
    struct server *server = worker->pool->server;
    struct worker_setup setup = server->config->worker;
    int result = workspace_create(&worker->workspace, setup.private_folder);
    if (result < 0)
        return result;
    cache_add_worker(&server->cache, worker->key_id, &setup);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    worker->control = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    result = control_send(worker->control, &setup, sizeof setup, -1);
    if (result == 0)
        result = uv_poll_init(&server->loop, &worker->control_poll, worker->control);
    return result < 0 ? result : spawn_worker(server, &worker->process, theirs, on_worker_exit);
}

static struct worker *start_worker(struct pool *pool, const char *key_id, struct error *error)
{
    struct worker *worker = malloc(sizeof *worker);
    if (!worker) {
        error_format(error, "the server is out of memory");
        return NULL;
    }
    *worker = (struct worker){pool, .control = -1, .socket = -1};
    snprintf(worker->key_id, sizeof worker->key_id, "%s", key_id);
    list_append(&pool->workers, &worker->node);
    pool->count++;
    pool->loading++;
    uv_timer_init(&pool->server->loop, &worker->deadline);

    int result = launch(worker);
    if (result < 0) {
        error_format(error, "the server cannot start a worker: %s",
                     workspace_place() ? strerror(-result) : NO_PLACE);
        discard(worker);
        pool->failing = true;
        restock_later(pool);
        return NULL;
    }
    worker->process.data = worker->deadline.data = worker->control_poll.data = worker;
    uv_poll_start(&worker->control_poll, UV_READABLE, on_control);
    uv_timer_start(&worker->deadline, kill_now, LONGEST_START_MS, 0);
    if (tether_tie(&worker->tether, worker->process.pid) < 0)
        doom(worker, 0);
    return worker;
}

static bool key_is_held(const struct pool *pool, const char *key_id)
{
    const struct server *server = pool->server;
    return server->config->key_files.count == 0 || key_ring_find(&server->keys.ring, key_id);
}

/* Where nothing better is known, expects the first keys. */
static void revise_expected(struct pool *pool)
{
    const struct key_ring *ring = &pool->server->keys.ring;
    for (size_t i = 0; i < pool->server->config->spares && ring->count > 0; i++) {
        if (!key_is_held(pool, pool->expected[i]))
            memcpy(pool->expected[i], ring->keys[i % ring->count].id, sizeof pool->expected[i]);
    }
}

void pool_init(struct pool *pool, struct server *server)
{
    *pool = (struct pool){server, LIST_INITIALIZER(pool->workers), .restock.data = pool};
    pool->most_loading = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 2);
    uv_timer_init(&server->loop, &pool->restock);
    revise_expected(pool);
}

int pool_start(struct pool *pool, struct error *error)
{
    return start_worker(pool, pool->expected[0], error) ? 0 : -ECHILD;
}

void pool_restock(struct pool *pool)
{
    if (pool->server->state != SERVER_SERVING)
        return;
    size_t spares = (size_t)pool->server->config->spares;
    bool stocked[MOST_SPARES] = {false};
    list_for_each (struct worker, worker, &pool->workers, node) {
        if (!is_spare(worker))
            continue;
        size_t slot = 0;
        while (slot < spares &&
               (stocked[slot] || strcmp(pool->expected[slot], worker->key_id) != 0))
            slot++;
        if (slot < spares)
            stocked[slot] = true;
        else
            doom(worker, 0);
    }
    for (size_t slot = 0; slot < spares; slot++) {
        struct error error;
        if (stocked[slot] || !key_is_held(pool, pool->expected[slot]))
            continue;
        if (pool->loading >= pool->most_loading)
            uv_timer_start(&pool->restock, on_restock, RESTOCK_DELAY_MS, 0);
        else if (!start_worker(pool, pool->expected[slot], &error))
            log_warn("%s", error.message);
    }
}

static struct worker *find_spare(const struct pool *pool, const char *key_id)
{
    list_for_each (struct worker, worker, &pool->workers, node) {
        if (is_spare(worker) && strcmp(worker->key_id, key_id) == 0)
            return worker;
    }
    return NULL;
}

bool pool_can_take(const struct pool *pool, const char *key_id)
{
    return pool->loading < pool->most_loading || find_spare(pool, key_id);
}

uint64_t pool_next_stamp(const struct pool *pool, const char *key_id)
{
    const struct worker *spare = find_spare(pool, key_id);
    return spare ? spare->stamp : 0;
}

struct worker *pool_take(struct pool *pool, const char *key_id, struct error *error)
{
    snprintf(pool->expected[pool->next_expected], sizeof pool->expected[0], "%s", key_id);
    pool->next_expected = (pool->next_expected + 1) % (size_t)pool->server->config->spares;
    if (!uv_is_active((uv_handle_t *)&pool->restock) ||
        uv_timer_get_due_in(&pool->restock) > RESTOCK_DELAY_MS)
        uv_timer_start(&pool->restock, on_restock, RESTOCK_DELAY_MS, 0);

    for (struct worker *spare; (spare = find_spare(pool, key_id)); doom(spare, 0)) {
        if (workspace_is_usable(&spare->workspace))
            return spare;
    }
    return start_worker(pool, key_id, error);
}

void pool_assign(struct worker *worker, const struct order *order, int fd)
{
    worker->socket = fd;
    worker->pool->clients++;
    memcpy(worker->client, order->client, sizeof worker->client);
    if (control_send(worker->control, order, sizeof *order, fd) < 0 ||
        uv_poll_init_socket(&worker->pool->server->loop, &worker->socket_poll, fd) < 0) {
        worker->has_notice = true;
        doom(worker, 0);
        return;
    }
    worker->socket_poll.data = worker;
    uv_poll_start(&worker->socket_poll, UV_DISCONNECT, on_client_gone);
}

static void give_notice(struct worker *worker, const struct order *order, uint64_t grace_ms)
{
    if (has_client(worker))
        control_send(worker->control, order, sizeof *order, -1);
    worker->has_notice = true;
    doom(worker, has_client(worker) ? grace_ms : 0);
}

void pool_apply_keys(struct pool *pool)
{
    list_for_each (struct worker, worker, &pool->workers, node) {
        if (!key_is_held(pool, worker->key_id))
            give_notice(worker, &(struct order){.kind = ORDER_DISMISS}, PARTING_GRACE_MS);
    }
    revise_expected(pool);
    pool_restock(pool);
}

void pool_drain(struct pool *pool, uint32_t grace_ms)
{
    list_for_each (struct worker, worker, &pool->workers, node)
        give_notice(worker, &(struct order){.kind = ORDER_DRAIN, .grace_ms = grace_ms}, grace_ms);
    if (pool->count == 0)
        server_on_pool_empty(pool->server);
}

void pool_close(struct pool *pool)
{
    uv_close((uv_handle_t *)&pool->restock, NULL);
}
