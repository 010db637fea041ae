/* OpenSSL's TLS 1.3 handshake with a pre-shared key, on a socket that does not block. */
#ifndef WIRE_TLS_H
#define WIRE_TLS_H

#include "wire/key.h"
#include "wire/record.h"

/* Returns the stamp of the Welcome that a client with this key is about to get, or 0. */
typedef uint64_t stamp_teller(void *context, const char *key_id);

struct tls {
    int fd;
    const struct key_ring *ring; /* a server's keys; NULL in a client */
    struct key key;              /* a client's key, or the one that a server's client chose */
    struct record_secrets secrets;
    stamp_teller *teller; /* a server's, or NULL */
    void *teller_context;
    uint64_t stamp; /* what a client was told, or 0 */
    unsigned secrets_seen;
    int socket_error;
    bool holds_reads; /* act as if nothing had arrived, so that the owner can look first */
    struct ssl_st *ssl;
};

/* Set `fd`, and `ring` or `key`, in a zeroed struct that then stays in place. Returns 0 or -ENOMEM.
 */
int tls_start(struct tls *tls);

/* As handshake_step. It reads nothing beyond the handshake. */
int tls_step(struct tls *tls, struct error *error);

/* Once done: keying material as by RFC 8446, section 7.5. Returns 0 or -EIO. */
int tls_export(const struct tls *tls, const char *label, uint8_t *output, size_t size);

void tls_destroy(struct tls *tls);

#endif
