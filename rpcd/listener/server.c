#include "rpcd/listener/server.h"

#include "common/options.h"
#include "rpcd/sandbox/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static int fail(const char *message)
{
    fprintf(stderr, "rpcd: %s\n", message);
    return STATUS_FAILED;
}

static void drain(struct server *server, uint32_t grace_ms)
{
    server->state = SERVER_DRAINING;
    admission_close(&server->admission);
    pool_drain(&server->pool, grace_ms);
}

void server_on_pool_empty(struct server *server)
{
    if (server->state != SERVER_DRAINING)
        return;
    server->state = SERVER_STOPPED;
    pool_close(&server->pool);
    status_close(&server->status);
    caller_close_all(&server->parting);

    /* Closing restores the signals' fatal defaults, and there is still tidying to do. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
}

static void give_up(struct server *server, const char *cause)
{
    server->exit_status = fail(cause);
    drain(server, 0);
}

void server_on_worker_ready(struct server *server, const struct report *report)
{
    if (server->state != SERVER_STARTING)
        return;
    server->state = SERVER_SERVING;
    log_info("serving %s", report->text);
    if (report->keys_readable)
        log_warn("workers can read the key files, so one key's holder can take the others; start "
                 "rpcd as root, or on a kernel with Landlock (5.19 or later)");
    const char *name = server->admission.port.name;
    bool on_loopback = strncmp(name, "127.", 4) == 0 || strncmp(name, "[::1]", 5) == 0;
    if (server->config->key_file_count == 0 && !on_loopback)
        log_warn("with --insecure, anyone who can reach %s can run code on this machine", name);
    admission_start(&server->admission);
    printf("listening on %s\n", name);
    if (server->status.port.is_open)
        printf("status on %s\n", server->status.port.name);
    fflush(stdout);
    pool_restock(&server->pool);
}

void server_on_worker_failed(struct server *server, const char *cause)
{
    if (server->state == SERVER_STARTING)
        give_up(server, cause);
    else if (server->state == SERVER_SERVING)
        log_warn("a worker could not start: %s", cause);
}

/* A file that is gone is a way to revoke its keys. Any other fault changes nothing. */
static void reload_keys(uv_signal_t *handle, UNUSED int number)
{
    struct server *server = handle->loop->data;
    struct key_ring keys = {0};
    for (size_t i = 0; i < server->config->key_file_count; i++) {
        struct error error;
        int result = key_ring_add_file(&keys, server->config->key_files[i], &error);
        if (result < 0)
            log_warn("%s; %s", error.message,
                     result == -ENOENT ? "its keys are revoked" : "keeping the old keys");
        if (result < 0 && result != -ENOENT) {
            key_ring_clear(&keys);
            return;
        }
    }
    key_ring_clear(&server->keys);
    server->keys = keys;
    if (server->config->key_file_count > 0) {
        pool_apply_keys(&server->pool);
        log_write(keys.count ? LOG_LEVEL_INFO : LOG_LEVEL_WARN, "reloaded %zu keys", keys.count);
    }
}

static void stop(uv_signal_t *handle, UNUSED int number)
{
    struct server *server = handle->loop->data;
    bool impatient = server->state == SERVER_DRAINING;
    log_info(impatient ? "stopping now" : "draining");
    drain(server, impatient ? 0 : server->config->drain_timeout_ms);
}

static void catch_signals(struct server *server)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], numbers[i] == SIGHUP ? reload_keys : stop, numbers[i]);
    }
}

static int load_keys(struct server *server, struct error *error)
{
    const struct config *config = server->config;
    for (size_t i = 0; i < config->key_file_count; i++) {
        int result = key_ring_add_file(&server->keys, config->key_files[i], error);
        if (result < 0)
            return result;
    }
    if (config->key_file_count > 0 && server->keys.count == 0)
        return error_set(error, -ENOKEY,
                         "key file \"%s\" holds no key; make one with eoffload keygen",
                         config->key_files[0]);
    return 0;
}

static void prepare_process(void)
{
    /* A socket must not take the place of a standard stream that was closed. */
    int null;
    while ((null = open("/dev/null", O_RDWR)) >= 0 && null <= STDERR_FILENO)
        continue;
    cleanup_close(&null);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 16384));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Without Landlock, a worker of the same user could read the keys out of this process. */
    if (!landlock_available())
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    uv_disable_stdio_inheritance();
}

static int serve(struct server *server)
{
    if (uv_loop_init(&server->loop) < 0)
        return fail("cannot start the event loop");
    server->loop.data = server;
    catch_signals(server);
    caller_init_parting(&server->parting, &server->loop);
    admission_init(&server->admission, server);
    status_init(&server->status, server);
    pool_init(&server->pool, server);

    struct error error;
    if (port_open(&server->admission.port, &server->loop, &server->config->listen, &error) < 0 ||
        status_open(&server->status, &error) < 0 || pool_start(&server->pool, &error) < 0)
        give_up(server, error.message);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    return server->exit_status;
}

int server_run(const struct config *config)
{
    log_set_level(config->worker.log_level);
    prepare_process();
    struct server server = {.config = config};
    struct error error;
    int status;
    if (load_keys(&server, &error) < 0 ||
        folders_open(&server.folders, config->cache_folder, &error) < 0) {
        status = fail(error.message);
    } else {
        status = serve(&server);
        folders_close(&server.folders);
    }
    key_ring_clear(&server.keys);
    return status;
}
