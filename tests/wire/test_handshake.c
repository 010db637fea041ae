#include "tests/unit.h"
#include "wire/channel.h"
#include "wire/handshake.h"
#include "wire/tls.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <sys/socket.h>

static struct key keys[] = {
    {{1}, "00000000000000000000000000000001", "first"},
    {{2}, "00000000000000000000000000000002", "second"},
};
static const struct key_ring ring = {keys, ARRAY_SIZE(keys), ARRAY_SIZE(keys)};

struct end {
    int fd;
    struct handshake *handshake;
    int result;
    struct error error;
};

static void connect_ends(struct end *client, struct end *server)
{
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    *client = (struct end){.fd = fds[0], .result = 1};
    *server = (struct end){.fd = fds[1], .result = 1};
}

static void step(struct end *end)
{
    if (end->result > 0)
        end->result = handshake_step(end->handshake, &end->error);
}

static uint64_t stamp_for_the_second_key(UNUSED void *context, const char *key_id)
{
    return strcmp(key_id, keys[1].id) == 0 ? 0x0102030405060708 : 0;
}

/* Two steps each: the client must be done after one round trip. */
static void shake(struct end *client, const struct key *key, struct end *server,
                  const struct key_ring *server_ring)
{
    connect_ends(client, server);
    client->handshake = handshake_start_client(client->fd, key);
    server->handshake = handshake_start_server(server->fd, server_ring);
    handshake_foretell(server->handshake, stamp_for_the_second_key, NULL);
    for (int i = 0; i < 2; i++) {
        step(client);
        step(server);
    }
}

static void hang_up(struct end *client, struct end *server)
{
    handshake_free(client->handshake);
    handshake_free(server->handshake);
    close(client->fd);
    close(server->fd);
}

TEST(both_ends_agree_on_the_key_and_the_secrets)
{
    struct end client, server;
    shake(&client, &keys[1], &server, &ring);
    assert_int_equal(client.result, 0);
    assert_int_equal(server.result, 0);
    assert_string_equal(handshake_key_id(server.handshake), keys[1].id);
    assert_int_equal(handshake_stamp(client.handshake), 0x0102030405060708);
    const struct record_secrets *ours = handshake_secrets(client.handshake);
    const struct record_secrets *theirs = handshake_secrets(server.handshake);
    assert_memory_equal(ours->send, theirs->receive, RECORD_SECRET_SIZE);
    assert_memory_equal(ours->receive, theirs->send, RECORD_SECRET_SIZE);
    assert_memory_not_equal(ours->send, ours->receive, RECORD_SECRET_SIZE);
    hang_up(&client, &server);
}

TEST(a_wrong_key_is_named_at_both_ends)
{
    struct end client, server;
    shake(&client, &(struct key){{3}, "00000000000000000000000000000003", "third"}, &server, &ring);
    assert_int_equal(client.result, -EACCES);
    assert_contains(client.error.message, "does not accept the key \"third\"");
    assert_int_equal(server.result, -EACCES);
    assert_contains(server.error.message, "not one of ours");
    hang_up(&client, &server);
}

TEST(a_keys_id_without_its_secret_is_refused)
{
    struct end client, server;
    struct key forged = keys[0];
    forged.secret[5] = 1;
    shake(&client, &forged, &server, &ring);
    assert_int_equal(client.result, -EACCES);
    assert_true(server.result < 0);
    hang_up(&client, &server);
}

TEST(plain_tcp_needs_both_ends_to_ask)
{
    struct end client, server;
    shake(&client, NULL, &server, NULL);
    assert_int_equal(client.result, 0);
    assert_int_equal(server.result, 0);
    assert_null(handshake_secrets(server.handshake));
    hang_up(&client, &server);

    shake(&client, &keys[0], &server, NULL);
    assert_int_equal(client.result, -EACCES);
    assert_contains(client.error.message, "--insecure");
    assert_int_equal(server.result, -EACCES);
    hang_up(&client, &server);

    shake(&client, NULL, &server, &ring);
    assert_int_equal(server.result, -EACCES);
    struct channel *channel = channel_open(dup(client.fd), NULL);
    ProtobufCMessage *reply;
    assert_int_equal(channel_receive_message(channel, &wire__reply__descriptor, &reply), 0);
    assert_contains(((Wire__Reply *)reply)->refusal->message, "EOFFLOAD_KEY_FILE");
    channel_close(channel);
    hang_up(&client, &server);
}

static SSL *self_signed_server(int fd)
{
    EVP_PKEY *pair = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, pair);
    X509_sign(certificate, pair, NULL);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    assert_int_equal(SSL_CTX_use_cert_and_key(context, certificate, pair, NULL, 1), 1);
    SSL *ssl = SSL_new(context);
    SSL_set_fd(ssl, fd);
    SSL_CTX_free(context);
    X509_free(certificate);
    EVP_PKEY_free(pair);
    return ssl;
}

TEST(a_server_with_a_certificate_and_no_key_is_refused)
{
    struct end client, server;
    connect_ends(&client, &server);
    client.handshake = handshake_start_client(client.fd, &keys[0]);
    SSL *impostor = self_signed_server(server.fd);
    step(&client);
    SSL_accept(impostor);
    step(&client);
    assert_int_equal(client.result, -EACCES);
    assert_contains(client.error.message, "does not hold the key");
    SSL_free(impostor);
    hang_up(&client, &server);
}

static void seal_for_openssl(struct record_cipher *cipher, int fd, SSL *ssl, size_t size)
{
    static uint8_t text[RECORD_CONTENT_LIMIT], sealed[sizeof text + RECORD_OVERHEAD];
    static uint8_t opened[sizeof text];
    memset(text, (int)size, size);
    ssize_t count = record_seal(cipher, text, size, sealed);
    assert_int_equal(write(fd, sealed, (size_t)count), count);
    assert_int_equal(SSL_read(ssl, opened, sizeof opened), size);
    assert_memory_equal(opened, text, size);
}

static void open_from_openssl(struct record_cipher *cipher, int fd, SSL *ssl)
{
    assert_int_equal(SSL_write(ssl, "pong\0", 5), 5);
    uint8_t sealed[1024], opened[1024];
    ssize_t count = 0;
    while (count == 0) {
        assert_int_equal(recv(fd, sealed, RECORD_HEADER_SIZE, MSG_PEEK), RECORD_HEADER_SIZE);
        size_t size = (size_t)record_size(sealed);
        assert_int_equal(read(fd, sealed, size), size);
        count = record_open(cipher, sealed, size, opened);
    }
    assert_int_equal(count, 5);
    assert_memory_equal(opened, "pong\0", 5);
}

static void converse_with_openssl(const char *suite_name, enum record_suite suite)
{
    struct end client, server;
    connect_ends(&client, &server);
    server.handshake = handshake_start_server(server.fd, &ring);
    struct tls peer = {.fd = client.fd, .key = keys[0]};
    assert_int_equal(tls_start(&peer), 0);
    SSL_set_ciphersuites(peer.ssl, suite_name);
    for (int i = 0; i < 2; i++) {
        tls_step(&peer, NULL);
        step(&server);
    }
    const struct record_secrets *secrets = handshake_secrets(server.handshake);
    assert_int_equal(secrets->suite, suite);

    struct record_cipher sealer, opener;
    assert_int_equal(record_cipher_init(&sealer, secrets, true), 0);
    assert_int_equal(record_cipher_init(&opener, secrets, false), 0);
    sealer.records_per_key = 3;
    for (size_t round = 0; round < 15; round++) {
        seal_for_openssl(&sealer, server.fd, peer.ssl, (size_t)1 << round);
        if (round % 4 == 1)
            SSL_key_update(peer.ssl, SSL_KEY_UPDATE_NOT_REQUESTED);
        SSL_set_block_padding(peer.ssl, round % 2 ? 256 : 0);
        open_from_openssl(&opener, server.fd, peer.ssl);
    }
    assert_in_range(sealer.sequence, 1, 3);
    record_cipher_destroy(&sealer);
    record_cipher_destroy(&opener);
    tls_destroy(&peer);
    hang_up(&client, &server);
}

TEST(records_padding_and_key_updates_match_openssls_own)
{
    converse_with_openssl("TLS_AES_128_GCM_SHA256", RECORD_AES_128_GCM);
    converse_with_openssl("TLS_CHACHA20_POLY1305_SHA256", RECORD_CHACHA20_POLY1305);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_agree_on_the_key_and_the_secrets),
        cmocka_unit_test(a_wrong_key_is_named_at_both_ends),
        cmocka_unit_test(a_keys_id_without_its_secret_is_refused),
        cmocka_unit_test(plain_tcp_needs_both_ends_to_ask),
        cmocka_unit_test(a_server_with_a_certificate_and_no_key_is_refused),
        cmocka_unit_test(records_padding_and_key_updates_match_openssls_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
