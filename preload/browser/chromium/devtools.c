#include "preload/browser/chromium/devtools.h"

#include "common/array.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/file.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

/* On a small or busy machine, a first start can take most of this. */
#define TIMEOUT_S 120
#define MOST_MESSAGE_BYTES (64 * MIB)
#define READ_BYTES (64 * KIB)

struct devtools {
    int fd;
    json_int_t last_id;
    char *input; /* JSON messages, each ended by a NUL */
    size_t size, capacity;
    struct error error;
};

int devtools_open(struct devtools **devtools, int *browser_fd)
{
    AUTO_FREE struct devtools *opened = calloc(1, sizeof *opened);
    int ends[2];
    if (!opened || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    opened->fd = ends[0];
    *browser_fd = ends[1];
    *devtools = TAKE(opened);
    return 0;
}

void devtools_close(struct devtools *devtools)
{
    if (!devtools)
        return;
    close(devtools->fd);
    free(devtools->input);
    free(devtools);
}

const char *devtools_message(const struct devtools *devtools)
{
    return devtools->error.message;
}

static int read_more(struct devtools *devtools, uint64_t deadline_ns)
{
    struct error *error = &devtools->error;
    /* What is left of a dropped message does not parse, and so is passed over as well. */
    if (devtools->size > MOST_MESSAGE_BYTES)
        devtools->size = 0;
    if (ARRAY_RESERVE(devtools->input, devtools->capacity, devtools->size + READ_BYTES) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    uint64_t now = clock_now_ns();
    int wait_ms = now < deadline_ns ? (int)((deadline_ns - now) / NS_PER_MS) : 0;
    int ready = poll(&(struct pollfd){.fd = devtools->fd, .events = POLLIN}, 1, wait_ms);
    if (ready < 0 && errno == EINTR)
        return 0;
    if (ready <= 0 || wait_ms == 0)
        return error_set(error, -ETIMEDOUT, "the browser did not answer in %d s", TIMEOUT_S);
    ssize_t count = read(devtools->fd, devtools->input + devtools->size, READ_BYTES);
    if (count <= 0)
        return error_set(error, -EPIPE, "the browser has ended");
    devtools->size += (size_t)count;
    return 0;
}

/* `*message` is NULL for one that does not parse. */
static int read_message(struct devtools *devtools, uint64_t deadline_ns, json_t **message)
{
    const char *end = NULL;
    for (size_t searched = 0;;) {
        if (devtools->size > searched)
            end = memchr(devtools->input + searched, 0, devtools->size - searched);
        if (end)
            break;
        searched = devtools->size > MOST_MESSAGE_BYTES ? 0 : devtools->size;
        int status = read_more(devtools, deadline_ns);
        if (status < 0)
            return status;
    }
    size_t length = (size_t)(end - devtools->input);
    *message = json_loadb(devtools->input, length, JSON_ALLOW_NUL, NULL);
    devtools->size -= length + 1;
    memmove(devtools->input, end + 1, devtools->size);
    return 0;
}

static json_t *await_result(struct devtools *devtools, const char *method)
{
    uint64_t deadline_ns = clock_now_ns() + TIMEOUT_S * NS_PER_S;
    for (;;) {
        json_auto_t *message = NULL;
        if (read_message(devtools, deadline_ns, &message) < 0)
            return NULL;
        if (json_integer_value(json_object_get(message, "id")) != devtools->last_id)
            continue;
        const char *refusal = "no result";
        json_unpack(message, "{s{ss}}", "error", "message", &refusal);
        error_format(&devtools->error, "the browser refused %s: %s", method, refusal);
        return json_incref(json_object_get(message, "result"));
    }
}

json_t *devtools_call(struct devtools *devtools, const char *session, const char *method,
                      json_t *parameters)
{
    json_auto_t *request = json_pack("{sI ss ss* so*}", "id", ++devtools->last_id, "method", method,
                                     "sessionId", session, "params", parameters);
    AUTO_FREE char *text = json_dumps(request, JSON_COMPACT);
    if (text && file_write_all(devtools->fd, text, strlen(text) + 1) == 0)
        return await_result(devtools, method);
    error_format(&devtools->error, text ? "the browser has ended" : "out of memory");
    return NULL;
}

int devtools_send(struct devtools *devtools, const char *session, const char *method,
                  json_t *parameters)
{
    json_auto_t *result = devtools_call(devtools, session, method, parameters);
    return result ? 0 : -EIO;
}
