#include "rpcd/listener/server.h"

#include "common/options.h"
#include "rpcd/listener/gpus.h"
#include "rpcd/listener/workspace.h"
#include "rpcd/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Debian's numbering. systemd makes up users for its services from the second. */
#define FIRST_PERSON_UID 1000
#define FIRST_DYNAMIC_UID 60000
#define NOBODY_UID 65534

static int fail(const char *message)
{
    fprintf(stderr, "rpcd: %s\n", message);
    return STATUS_FAILED;
}

static void drain(struct server *server, uint32_t grace_ms)
{
    server->state = SERVER_DRAINING;
    admission_close(&server->admission);
    lobby_close(&server->lobby);
    pool_drain(&server->pool, grace_ms);
}

void server_on_pool_empty(struct server *server)
{
    if (server->state != SERVER_DRAINING)
        return;
    server->state = SERVER_STOPPED;
    pool_close(&server->pool);
    status_close(&server->status);
    keys_stop(&server->keys);
    cache_stop(&server->cache);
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

static bool is_on_loopback(const struct port *port)
{
    struct address bound;
    return address_parse(port->name, &bound, NULL) == 0 && address_is_loopback(&bound);
}

void server_on_worker_ready(struct server *server, const struct report *report)
{
    if (server->state != SERVER_STARTING)
        return;
    server->state = SERVER_SERVING;
    if (report->keys_readable)
        log_warn("workers can read the key files, so one key's holder can take the others; start "
                 "rpcd as root, or on a kernel with Landlock (5.19 or later)");
    gpus_warn_of_unusable(&report->gpus);
    const char *name = server->admission.port.name;
    if (server->config->key_files.count == 0 && !is_on_loopback(&server->admission.port))
        log_warn("with --insecure, anyone who can reach %s can run code on this machine", name);
    admission_start(&server->admission);
    printf("listening on %s\n", name);
    if (server->status.port.is_open)
        printf("status on %s\n", server->status.port.name);
    printf("serving %s\n", report->text);
    fflush(stdout);
    pool_restock(&server->pool);
}

void server_on_worker_failed(struct server *server, const char *cause,
                             const struct usable_gpus *gpus)
{
    if (server->state == SERVER_SERVING)
        log_warn("a worker could not start: %s", cause);
    if (server->state != SERVER_STARTING)
        return;
    if (gpus)
        gpus_warn_of_unusable(gpus);
    give_up(server, cause);
}

static void reload_keys(uv_signal_t *handle, UNUSED int number)
{
    struct server *server = handle->loop->data;
    keys_reload(&server->keys);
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

/* Root counts too: it has more to lose than anybody. */
static bool workers_are_a_person(const struct config *config)
{
    const struct passwd *named = config->worker.user[0] ? getpwnam(config->worker.user) : NULL;
    uid_t uid = named ? named->pw_uid : geteuid();
    return uid == 0 || (uid >= FIRST_PERSON_UID && (uid < FIRST_DYNAMIC_UID || uid > NOBODY_UID));
}

static int open_port(struct server *server, struct error *error)
{
    struct port *port = &server->admission.port;
    int result = port_open(port, &server->loop, &server->config->listen, error);
    if (result < 0 || is_on_loopback(port) || sandbox_can_confine() ||
        !workers_are_a_person(server->config))
        return result;
    return error_set(error, -EPERM,
                     "will not serve other machines on %s: this kernel lacks Landlock (Linux 5.19) "
                     "or seccomp, so clients could use your files; start rpcd as root, whose "
                     "workers are nobody, or as its systemd service",
                     port->name);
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
    if (!sandbox_can_confine())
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
    lobby_init(&server->lobby, server);
    status_init(&server->status, server);
    pool_init(&server->pool, server);
    keys_start(&server->keys);
    cache_start(&server->cache, &server->loop, &server->pool.clients);

    struct error error;
    if (open_port(server, &error) < 0 || status_open(&server->status, &error) < 0 ||
        pool_start(&server->pool, &error) < 0)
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
    if (keys_load(&server.keys, &server, &error) < 0 ||
        cache_open(&server.cache, config, &error) < 0) {
        status = fail(error.message);
    } else {
        workspace_sweep();
        gpus_prepare();
        status = serve(&server);
    }
    key_ring_clear(&server.keys.ring);
    return status;
}
