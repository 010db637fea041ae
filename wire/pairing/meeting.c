#include "wire/pairing/meeting.h"

#include "common/json.h"
#include "wire/channel.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>

#define NOTE_SIZE 1024
#define CONNECT_MS 5000
#define SILENCE_MS 30000

static int await(int fd, int events, int timeout_ms)
{
    int ready = poll(&(struct pollfd){fd, (short)events, 0}, 1, timeout_ms);
    return ready > 0 ? 0 : ready == 0 ? -ETIMEDOUT : -errno;
}

int meeting_begin(struct meeting *meeting, int fd, const struct handshake *handshake,
                  struct error *error)
{
    struct sockaddr_storage peer = {0};
    char text[ADDRESS_TEXT_SIZE];
    getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    meeting->channel = channel_open(fd, handshake_secrets(handshake));
    if (!meeting->channel || handshake_export_key(handshake, &meeting->key) < 0 ||
        address_parse(address_format((struct sockaddr *)&peer, text), &meeting->peer, NULL) < 0)
        return error_set(error, -ECONNRESET, "the connection was lost after its handshake");
    return 0;
}

/* Returns a socket or a negative errno. */
static int dial(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    int code = connect(fd, place->ai_addr, place->ai_addrlen) < 0 ? errno : 0;
    if (code == EINPROGRESS && (code = -await(fd, POLLOUT, CONNECT_MS)) == 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    if (code)
        close(fd);
    return code ? -code : fd;
}

int meeting_call(struct meeting *meeting, const struct address *host, const struct key *code,
                 struct error *error)
{
    struct addrinfo *places;
    int result = address_resolve(host, &places);
    if (result != 0)
        return error_set(error, -ENXIO, "unknown host: %s", gai_strerror(result));
    int fd = -EADDRNOTAVAIL;
    for (const struct addrinfo *place = places; place && fd < 0; place = place->ai_next)
        fd = dial(place);
    freeaddrinfo(places);
    if (fd < 0)
        return error_set(error, fd, "%s", strerror(-fd));

    struct handshake *handshake = handshake_start_client(fd, code);
    result = handshake ? handshake_step(handshake, error) : error_set(error, -ENOMEM, "no memory");
    while (result > 0)
        result = await(fd, result, SILENCE_MS) < 0
                     ? error_set(error, -ETIMEDOUT, "it does not answer the handshake")
                     : handshake_step(handshake, error);
    if (result == 0)
        result = meeting_begin(meeting, fd, handshake, error);
    else
        close(fd);
    handshake_free(handshake);
    return result;
}

static int lose(int code, struct error *error)
{
    return error_set(error, code, "pairing broke off: %s", channel_strerror(code));
}

int meeting_send(struct meeting *meeting, json_t *note, struct error *error)
{
    char block[NOTE_SIZE] = "";
    size_t length = json_dumpb(note, block, sizeof block, JSON_COMPACT);
    json_decref(note);
    ssize_t result = length == 0 || length >= sizeof block
                         ? -EMSGSIZE
                         : channel_send_bulk(meeting->channel, block, sizeof block);
    /* An empty socket takes so little at once. */
    if (result >= 0)
        result = channel_flush(meeting->channel);
    return result < 0 ? lose((int)result, error) : 0;
}

int meeting_receive(struct meeting *meeting, json_t **note, struct error *error)
{
    char block[NOTE_SIZE + 1] = "";
    for (size_t done = 0; done < NOTE_SIZE;) {
        ssize_t count = channel_receive_bulk(meeting->channel, block + done, NOTE_SIZE - done);
        if (count == -EAGAIN)
            count = await(channel_fd(meeting->channel), POLLIN, SILENCE_MS);
        if (count < 0)
            return lose((int)count, error);
        done += (size_t)count;
    }
    json_auto_t *parsed = json_loads(block, 0, NULL);
    if (!json_is_object(parsed))
        return lose(-EBADMSG, error);
    if (json_object_get(parsed, "error"))
        return error_set(error, -ECANCELED, "%s gave up: %.400s", meeting->peer.host,
                         json_text_at(parsed, "error"));
    *note = TAKE(parsed);
    return 0;
}

void meeting_decline(struct meeting *meeting, const struct error *cause)
{
    meeting_send(meeting, json_pack("{so}", "error", json_text(cause->message)), NULL);
}

void meeting_end(struct meeting *meeting)
{
    channel_close(TAKE(meeting->channel));
    key_wipe(&meeting->key);
}
