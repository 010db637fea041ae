#include "wire/handshake.h"

#include "wire/channel.h"
#include "wire/frame.h"
#include "wire/tls.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

/* What a plain client opens with. */
static const char preamble[] = {'e', 'o', 'f', 'f', 'l', 'o', 'a', 'd'};

enum {
    TLS_ALERT = 21,
    TLS_HANDSHAKE = 22
};

struct handshake {
    struct tls tls; /* its `ssl` is NULL on a plain connection */
    bool is_server;
    bool spoke;      /* a TLS client has sent its first message */
    bool knows_peer; /* the peer's first byte was as expected */
    size_t preamble_done;
};

static struct handshake *start(int fd, bool is_server, const struct key *key,
                               const struct key_ring *ring)
{
    struct handshake *handshake = calloc(1, sizeof *handshake);
    if (!handshake)
        return NULL;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    handshake->is_server = is_server;
    handshake->tls.fd = fd;
    handshake->tls.ring = ring;
    if (key)
        handshake->tls.key = *key;
    if ((key || ring) && tls_start(&handshake->tls) < 0) {
        handshake_free(handshake);
        return NULL;
    }
    return handshake;
}

struct handshake *handshake_start_client(int fd, const struct key *key)
{
    return start(fd, false, key, NULL);
}

struct handshake *handshake_start_server(int fd, const struct key_ring *ring)
{
    return start(fd, true, NULL, ring);
}

void handshake_foretell(struct handshake *handshake, stamp_teller *teller, void *context)
{
    handshake->tls.teller = teller;
    handshake->tls.teller_context = context;
}

/* The outcome of a send or recv that moved nothing. */
static int stalled(ssize_t count, int event, struct error *error)
{
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return event;
    int code = count == 0 || errno == EPIPE ? -ECONNRESET : -errno;
    return error_set(error, code, "%s during the handshake", channel_strerror(code));
}

static int reject_stranger(struct error *error)
{
    return error_set(error, -EPROTO, "it does not speak eoffload's protocol");
}

/* An empty socket takes so little at once. */
static void send_plain_refusal(int fd, Wire__Refusal__Cause cause, const char *message)
{
    struct refusal refusal;
    uint8_t frame[256];
    size_t size =
        wire__reply__pack(refusal_reply(&refusal, cause, message), frame + FRAME_HEADER_SIZE);
    frame_encode(frame, FRAME_MESSAGE, size);
    send(fd, frame, FRAME_HEADER_SIZE + size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static const char needs_key[] =
    "the server wants a key; set EOFFLOAD_KEY_FILE instead of EOFFLOAD_INSECURE";
static const char has_no_key[] = "the server runs with --insecure and has no key; give rpcd the "
                                 "key, or set EOFFLOAD_INSECURE=1";

static int judge_client(const struct handshake *handshake, uint8_t first, struct error *error)
{
    bool wants_tls = first == TLS_HANDSHAKE;
    if (!wants_tls && first != (uint8_t)preamble[0])
        return reject_stranger(error);
    if (wants_tls == (handshake->tls.ssl != NULL))
        return 0;
    if (wants_tls) {
        send_plain_refusal(handshake->tls.fd, WIRE__REFUSAL__CAUSE__HAS_NO_KEY, has_no_key);
        return error_set(error, -EACCES, "the client wants TLS, but we run with --insecure");
    }
    send_plain_refusal(handshake->tls.fd, WIRE__REFUSAL__CAUSE__NEEDS_KEY, needs_key);
    return error_set(error, -EACCES, "the client wants plain TCP, but we need a key");
}

static int judge_server(uint8_t first, struct error *error)
{
    if (first == TLS_HANDSHAKE || first == TLS_ALERT)
        return 0;
    if (first >> 4 == FRAME_MESSAGE)
        return error_set(error, -EACCES, "%s", has_no_key);
    return reject_stranger(error);
}

/* The first byte tells whether both ends mean the same kind of connection. */
static int look_at_peer(struct handshake *handshake, struct error *error)
{
    uint8_t first;
    ssize_t count = recv(handshake->tls.fd, &first, 1, MSG_PEEK | MSG_DONTWAIT);
    if (count <= 0)
        return stalled(count, POLLIN, error);
    int result =
        handshake->is_server ? judge_client(handshake, first, error) : judge_server(first, error);
    handshake->knows_peer = result == 0;
    return result;
}

static int send_preamble(struct handshake *handshake, struct error *error)
{
    while (handshake->preamble_done < sizeof preamble) {
        ssize_t count =
            send(handshake->tls.fd, preamble + handshake->preamble_done,
                 sizeof preamble - handshake->preamble_done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count <= 0)
            return stalled(count, POLLOUT, error);
        handshake->preamble_done += (size_t)count;
    }
    return 0;
}

static int receive_preamble(struct handshake *handshake, struct error *error)
{
    while (handshake->preamble_done < sizeof preamble) {
        char part[sizeof preamble];
        ssize_t count =
            recv(handshake->tls.fd, part, sizeof preamble - handshake->preamble_done, MSG_DONTWAIT);
        if (count <= 0)
            return stalled(count, POLLIN, error);
        if (memcmp(part, preamble + handshake->preamble_done, (size_t)count) != 0)
            return reject_stranger(error);
        handshake->preamble_done += (size_t)count;
    }
    return 0;
}

int handshake_step(struct handshake *handshake, struct error *error)
{
    bool plain = !handshake->tls.ssl;
    if (!handshake->is_server && plain)
        return send_preamble(handshake, error);
    if (!handshake->is_server && !handshake->spoke) {
        handshake->tls.holds_reads = true;
        int result = tls_step(&handshake->tls, error);
        handshake->tls.holds_reads = false;
        handshake->spoke = result == POLLIN;
        return result;
    }
    int result = handshake->knows_peer ? 0 : look_at_peer(handshake, error);
    if (result != 0)
        return result;
    return plain ? receive_preamble(handshake, error) : tls_step(&handshake->tls, error);
}

const struct record_secrets *handshake_secrets(const struct handshake *handshake)
{
    return handshake->tls.ssl ? &handshake->tls.secrets : NULL;
}

const char *handshake_key_id(const struct handshake *handshake)
{
    return handshake->tls.key.id;
}

uint64_t handshake_stamp(const struct handshake *handshake)
{
    return handshake->tls.stamp;
}

int handshake_export_key(const struct handshake *handshake, struct key *key)
{
    int result =
        tls_export(&handshake->tls, "EXPERIMENTAL eoffload key", key->secret, sizeof key->secret);
    return result < 0 ? result : key_from_secret(key, key->secret, "");
}

void handshake_free(struct handshake *handshake)
{
    if (handshake)
        tls_destroy(&handshake->tls);
    free(handshake);
}
