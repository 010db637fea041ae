#include "wire/tls.h"

#include "wire/channel.h"
#include "wire/crypto.h"

#include <endian.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>

/* Only suites with SHA-256, to which the key is bound. */
#define AES_FIRST "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256"
#define CHACHA_FIRST "TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256"

/* From the range for private use. */
#define STAMP_EXTENSION 0xff45
#define STAMP_MESSAGES \
    (SSL_EXT_TLS1_3_ONLY | SSL_EXT_CLIENT_HELLO | SSL_EXT_TLS1_3_ENCRYPTED_EXTENSIONS)

static pthread_once_t once = PTHREAD_ONCE_INIT;
static SSL_CTX *context;
static BIO_METHOD *socket_method;

static bool cpu_has_aes(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_cpu_supports("aes");
#elif defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_AES;
#elif defined(__arm__)
    return getauxval(AT_HWCAP2) & 1; /* HWCAP2_AES, which glibc does not define here */
#else
    return false;
#endif
}

/* OpenSSL's own socket BIO would raise SIGPIPE. */
static int finish_transfer(BIO *bio, ssize_t count, int direction)
{
    struct tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    else if (count <= 0)
        tls->socket_error = count == 0 || errno == EPIPE ? -ECONNRESET : -errno;
    return (int)count;
}

static int read_socket(BIO *bio, char *data, int size)
{
    const struct tls *tls = BIO_get_data(bio);
    errno = EAGAIN;
    ssize_t count = tls->holds_reads ? -1 : recv(tls->fd, data, (size_t)size, MSG_DONTWAIT);
    return finish_transfer(bio, count, BIO_FLAGS_READ);
}

static int write_socket(BIO *bio, const char *data, int size)
{
    const struct tls *tls = BIO_get_data(bio);
    ssize_t count = send(tls->fd, data, (size_t)size, MSG_DONTWAIT | MSG_NOSIGNAL);
    return finish_transfer(bio, count, BIO_FLAGS_WRITE);
}

static long control_socket(UNUSED BIO *bio, int command, UNUSED long number, UNUSED void *pointer)
{
    return command == BIO_CTRL_FLUSH;
}

static SSL_SESSION *make_session(SSL *ssl, const struct key *key)
{
    static const unsigned char any_sha256_suite[] = {0x13, 0x01};
    SSL_SESSION *session = SSL_SESSION_new();
    if (session && SSL_SESSION_set1_master_key(session, key->secret, sizeof key->secret) &&
        SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, any_sha256_suite)) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, UNUSED const EVP_MD *digest, const unsigned char **id,
                     size_t *length, SSL_SESSION **session)
{
    const struct tls *tls = SSL_get_app_data(ssl);
    *id = (const unsigned char *)tls->key.id;
    *length = KEY_ID_LENGTH;
    *session = make_session(ssl, &tls->key);
    return *session != NULL;
}

/* OpenSSL stops at the first identity that gets a session, and checks the proof for that one. */
static int find_key(SSL *ssl, const unsigned char *identity, size_t length, SSL_SESSION **session)
{
    struct tls *tls = SSL_get_app_data(ssl);
    char id[KEY_ID_LENGTH + 1] = "";
    if (length == KEY_ID_LENGTH)
        memcpy(id, identity, length);
    const struct key *key = key_ring_find(tls->ring, id);
    *session = key ? make_session(ssl, key) : NULL;
    if (key)
        tls->key = *key;
    return 1;
}

/* The key log is the one way in which OpenSSL gives out the traffic secrets. */
static void note_secret(const SSL *ssl, const char *line)
{
    static const char client[] = "CLIENT_TRAFFIC_SECRET_0 ", server[] = "SERVER_TRAFFIC_SECRET_0 ";
    struct tls *tls = SSL_get_app_data(ssl);
    bool clients = strncmp(line, client, strlen(client)) == 0;
    if (!clients && strncmp(line, server, strlen(server)) != 0)
        return;
    uint8_t *secret = clients == !tls->ring ? tls->secrets.send : tls->secrets.receive;
    tls->secrets_seen += crypto_from_hex(strrchr(line, ' ') + 1, secret, RECORD_SECRET_SIZE);
}

/* A client asks with an empty one. Returns whether to send it. */
static int put_stamp(SSL *ssl, UNUSED unsigned type, UNUSED unsigned message,
                     const unsigned char **bytes, size_t *size, UNUSED X509 *certificate,
                     UNUSED size_t depth, UNUSED int *alert, UNUSED void *argument)
{
    struct tls *tls = SSL_get_app_data(ssl);
    if (tls->teller && SSL_session_reused(ssl))
        tls->stamp = htole64(tls->teller(tls->teller_context, tls->key.id));
    *bytes = (const unsigned char *)&tls->stamp;
    *size = tls->ring ? sizeof tls->stamp : 0;
    return !tls->ring || tls->stamp;
}

static int take_stamp(SSL *ssl, UNUSED unsigned type, UNUSED unsigned message,
                      const unsigned char *bytes, size_t size, UNUSED X509 *certificate,
                      UNUSED size_t depth, UNUSED int *alert, UNUSED void *argument)
{
    struct tls *tls = SSL_get_app_data(ssl);
    if (!tls->ring && size == sizeof tls->stamp)
        tls->stamp = le64toh(*(uint64_t *)memcpy(&tls->stamp, bytes, size));
    return 1;
}

static void make_context(void)
{
    if (!crypto_init())
        return;
    socket_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "eoffload socket");
    SSL_CTX *made = SSL_CTX_new(TLS_method());
    if (!socket_method || !made || !SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(made, cpu_has_aes() ? AES_FIRST : CHACHA_FIRST) ||
        !SSL_CTX_set1_groups_list(made, "X25519") ||
        !SSL_CTX_add_custom_ext(made, STAMP_EXTENSION, STAMP_MESSAGES, put_stamp, NULL, NULL,
                                take_stamp, NULL)) {
        SSL_CTX_free(made);
        return;
    }
    BIO_meth_set_read(socket_method, read_socket);
    BIO_meth_set_write(socket_method, write_socket);
    BIO_meth_set_ctrl(socket_method, control_socket);
    /* With these two, AES is chosen only if both ends have it in hardware. */
    SSL_CTX_set_options(made, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
    /* A ticket would outlive a revoked key, and use a record that struct record_cipher must count.
     */
    SSL_CTX_set_options(made, SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(made, 0);
    SSL_CTX_set_session_cache_mode(made, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_keylog_callback(made, note_secret);
    context = made;
}

int tls_start(struct tls *tls)
{
    pthread_once(&once, make_context);
    tls->ssl = context ? SSL_new(context) : NULL;
    BIO *bio = tls->ssl ? BIO_new(socket_method) : NULL;
    if (!bio)
        return -ENOMEM;
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    SSL_set_app_data(tls->ssl, tls);
    if (tls->ring) {
        SSL_set_psk_find_session_callback(tls->ssl, find_key);
        SSL_set_accept_state(tls->ssl);
    } else {
        /* A server without the key may offer a certificate instead. With no roots, none passes. */
        SSL_set_verify(tls->ssl, SSL_VERIFY_PEER, NULL);
        SSL_set_psk_use_session_callback(tls->ssl, offer_key);
        SSL_set_connect_state(tls->ssl);
    }
    return 0;
}

static int explain_failure(const struct tls *tls, struct error *error)
{
    unsigned long code = ERR_peek_error();
    int reason = ERR_GET_REASON(code);
    const char *words = ERR_reason_error_string(code);
    ERR_clear_error();

    if (tls->ring && !tls->key.id[0] && reason == SSL_R_NO_SUITABLE_SIGNATURE_ALGORITHM)
        return error_set(error, -EACCES, "the client's key is not one of ours");
    if (!tls->ring && reason == SSL_R_CERTIFICATE_VERIFY_FAILED)
        return error_set(error, -EACCES, "the server does not hold the key");
    if (!tls->ring && reason >= SSL_AD_REASON_OFFSET)
        return error_set(error, -EACCES,
                         "the server does not accept the key \"%s\"; use the key file that rpcd "
                         "was given, or pair again",
                         tls->key.name);
    if (tls->socket_error)
        return error_set(error, tls->socket_error, "%s during the handshake",
                         channel_strerror(tls->socket_error));
    return error_set(error, -EPROTO, "the TLS handshake failed: %s", words ? words : "no reason");
}

int tls_step(struct tls *tls, struct error *error)
{
    ERR_clear_error();
    switch (SSL_get_error(tls->ssl, SSL_do_handshake(tls->ssl))) {
    case SSL_ERROR_NONE:
        break;
    case SSL_ERROR_WANT_READ:
        return POLLIN;
    case SSL_ERROR_WANT_WRITE:
        return POLLOUT;
    default:
        return explain_failure(tls, error);
    }
    if (!SSL_session_reused(tls->ssl) || tls->secrets_seen != 2)
        return error_set(error, -EACCES, "the handshake did not use the key");
    tls->secrets.suite = SSL_CIPHER_get_protocol_id(SSL_get_current_cipher(tls->ssl));
    return 0;
}

int tls_export(const struct tls *tls, const char *label, uint8_t *output, size_t size)
{
    return SSL_export_keying_material(tls->ssl, output, size, label, strlen(label), NULL, 0, 0) == 1
               ? 0
               : -EIO;
}

void tls_destroy(struct tls *tls)
{
    SSL_free(tls->ssl);
    explicit_bzero(tls, sizeof *tls);
}
