#include "rpcd/listener/status.h"

#include "common/text.h"
#include "rpcd/listener/server.h"
#include "rpcd/listener/workspace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MOST_REQUESTS 256
#define REQUEST_TIMEOUT_MS 5000

/* Only the first line matters. */
struct request {
    struct caller caller;
    char line[256];
    size_t length;
};

static void write_metrics(FILE *body, const struct server *server)
{
    const struct counters *counters = &server->counters;
    const struct {
        const char *name, *help;
        uint64_t value;
    } metrics[] = {
        {"clients", "Clients being served.", server->pool.clients},
        {"waiting", "Clients waiting for a worker.", server->lobby.count},
        {"max_clients", "The limit on clients.", server->config->clients},
        {"workers", "Worker processes, spares included.", server->pool.count},
        {"lingering", "Workers finishing the builds of clients that have left.",
         server->pool.lingering},
        {"handshakes", "Handshakes in progress.", server->admission.handshakes.count},
        {"keys", "Keys that may connect.", server->keys.ring.count},
        {"draining", "1 once told to stop.", server->state == SERVER_DRAINING},
        {"cache_bytes", "The cache's size, when last counted.", server->cache.bytes},
        {"content_cache_bytes", "The same for kept uploads.", server->cache.content_bytes},
        {"cache_failing", "1 while compiled programs cannot be kept.", server->cache.failing},
        {"abandoned_in_a_row", "Clients that gave up on a launch since one last finished.",
         server->abandonment.in_a_row},
        {"clients_total", "Clients admitted.", counters->admitted},
        {"full_refusals_total", "Clients refused at the limit.", counters->refused_full},
        {"handshake_failures_total", "Handshakes that failed or ran out of time.",
         counters->failed_handshakes},
        {"worker_failures_total", "Workers that crashed or could not start.",
         counters->worker_failures},
        {"abandoned_total", "Clients that gave up on a launch.", counters->abandoned},
        {"launches_total", "Kernels launched by clients that have left.", counters->launches},
        {"received_bytes_total", "Bytes from clients that have left.", counters->bytes_received},
        {"sent_bytes_total", "Bytes to clients that have left.", counters->bytes_sent},
    };
    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
        const char *name = metrics[i].name;
        fprintf(body, "# HELP rpcd_%s %s\n# TYPE rpcd_%s %s\nrpcd_%s %" PRIu64 "\n", name,
                metrics[i].help, name, strstr(name, "_total") ? "counter" : "gauge", name,
                metrics[i].value);
    }
}

static const char *health(const struct server *server)
{
    if (server->state != SERVER_SERVING)
        return server->state == SERVER_STARTING ? "starting" : "draining";
    if (!workspace_place())
        return "no room for builds";
    if (server->pool.failing)
        return "workers cannot start";
    if (abandonment_shows_stuck(server->abandonment, uv_now(&server->loop)))
        return "the device keeps being abandoned";
    return server->pool.clients + server->lobby.count < server->config->clients ? "ok" : "full";
}

/* Returns the HTTP status. */
static const char *write_body(FILE *body, const struct server *server, const char *method,
                              const char *path)
{
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return "405 Method Not Allowed";
    if (strcmp(path, "/metrics") == 0) {
        write_metrics(body, server);
        return "200 OK";
    }
    if (strcmp(path, "/healthz") == 0) {
        fprintf(body, "%s\n", health(server));
        return strcmp(health(server), "ok") == 0 ? "200 OK" : "503 Service Unavailable";
    }
    fputs("try /healthz or /metrics\n", body);
    return "404 Not Found";
}

/* The answer is smaller than a socket's buffer. */
static void answer(struct request *request, const struct server *server)
{
    char *rest = request->line, text[4096] = "";
    const char *method = strsep(&rest, " ");
    const char *path = rest ? strsep(&rest, " ?\r\n") : "";
    FILE *body = fmemopen(text, sizeof text, "w");
    if (!body)
        return;
    const char *code = write_body(body, server, method, path);
    fclose(body);
    AUTO_FREE char *response =
        text_format("HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4\r\n"
                    "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                    code, strlen(text), strcmp(method, "HEAD") == 0 ? "" : text);
    if (response)
        send(request->caller.fd, response, strlen(response), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void read_request(void *member)
{
    struct request *request = member;
    struct server *server = CONTAINER_OF(request->caller.set, struct status, requests)->server;
    size_t room = sizeof request->line - 1 - request->length;
    ssize_t count = recv(request->caller.fd, request->line + request->length, room, 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count <= 0) {
        caller_close(&request->caller);
        return;
    }
    request->length += (size_t)count;
    if (memchr(request->line, '\n', request->length) || (size_t)count == room) {
        answer(request, server);
        caller_part(&server->parting, caller_detach(&request->caller));
    }
}

static void on_accept(struct port *port, int fd, UNUSED const struct sockaddr *peer)
{
    caller_open(&CONTAINER_OF(port, struct status, port)->requests, fd);
}

void status_init(struct status *status, struct server *server)
{
    status->server = server;
    status->requests = (struct caller_set){
        .loop = &server->loop,
        .members = LIST_INITIALIZER(status->requests.members),
        .limit = MOST_REQUESTS,
        .timeout_ms = REQUEST_TIMEOUT_MS,
        .size = sizeof(struct request),
        .on_ready = read_request,
    };
}

int status_open(struct status *status, struct error *error)
{
    const struct address *address = &status->server->config->status;
    if (!address->host[0])
        return 0;
    int result = port_open(&status->port, &status->server->loop, address, error);
    if (result == 0)
        port_start(&status->port, on_accept);
    return result;
}

void status_close(struct status *status)
{
    port_close(&status->port);
    caller_close_all(&status->requests);
}
