/*
 * The opening of a connection: TLS 1.3 with a pre-shared key, or plain TCP where both ends ask for
 * it. Nothing here blocks or raises SIGPIPE, and the socket stays the caller's. A client goes:
 *
 *     connect; handshake_start_client; handshake_step until 0; channel_open; handshake_free;
 *     put a Hello, and any commands; flush; receive a Welcome or a Refusal.
 */
#ifndef WIRE_HANDSHAKE_H
#define WIRE_HANDSHAKE_H

#include "wire/tls.h"

struct handshake;

/* `fd` is a connected stream socket. With a NULL `key` or `ring` the connection is plain. The key
 * is copied; the ring must last. They return NULL when out of memory. */
struct handshake *handshake_start_client(int fd, const struct key *key);
struct handshake *handshake_start_server(int fd, const struct key_ring *ring);

/* Has a server tell its client the stamp of the Welcome, a round trip ahead of that. */
void handshake_foretell(struct handshake *handshake, stamp_teller *teller, void *context);

/*
 * Goes as far as it can. Returns 0 when done, POLLIN or POLLOUT to be called again once the socket
 * is ready for that, or a negative errno with the cause in `error`, worded to follow the peer's
 * address and a colon. -EACCES is a disagreement about keys, which trying again will not mend.
 */
int handshake_step(struct handshake *handshake, struct error *error);

/* Once done: what channel_open needs, which is NULL for a plain connection. It lasts as long as the
 * handshake, and may be copied to another process. */
const struct record_secrets *handshake_secrets(const struct handshake *handshake);

/* Once done: the id of the key that both ends proved to hold, or "". */
const char *handshake_key_id(const struct handshake *handshake);

/* Once a client's is done: the stamp that the server has foretold, or 0. */
uint64_t handshake_stamp(const struct handshake *handshake);

/* Once a TLS handshake is done: a new key that only its two ends know. Returns 0 or -EIO. */
int handshake_export_key(const struct handshake *handshake, struct key *key);

/* Accepts NULL. */
void handshake_free(struct handshake *handshake);

#endif
