/* The configured servers, and the thread that connects to them and attends to their sessions.
 * Thread-safe. A pool lasts until the process ends. */
#ifndef PRELOAD_OPENCL_LINK_POOL_H
#define PRELOAD_OPENCL_LINK_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct error;
struct pool;
struct session;
struct settings;

#define MOST_SERVERS 8

struct traffic {
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t round_trips; /* times that a caller waited for a reply */
};

/* Checks the settings and reads the key; starts nothing. Returns 0 or a negative errno. */
int pool_create(const struct settings *settings, struct pool **pool, struct error *error);

/* The program sees the servers' devices, so their failures are worth a warning. */
void pool_serve_devices(struct pool *pool);

/* Starts connecting to every server in the background, and from then on reconnects with back-off.
 * It warns, in one line that names the cause, the first time that no server can be used.
 * Idempotent. */
void pool_start(struct pool *pool);

size_t pool_size(const struct pool *pool);
uint64_t pool_timeout_ns(const struct pool *pool);

/* Returns a reference to the server's connecting or ready session, or NULL while it has none. */
struct session *pool_session(struct pool *pool, size_t index);

/* Waits until some server is ready, which returns true, or until each has failed since it was last
 * ready. So it returns at once during back-off. */
bool pool_wait(struct pool *pool);

/* Whether some server is neither ready nor has failed. */
bool pool_is_connecting(struct pool *pool);

/* Waits until each server is ready or has failed, but only until `deadline_ns`. */
void pool_await_all(struct pool *pool, uint64_t deadline_ns);
bool pool_has_failed(struct pool *pool, size_t index);
const char *pool_address(const struct pool *pool, size_t index);

/* Has the servers tried often until one is ready whose description_hash() is `devices`, or any for
 * 0. Returns its index, or -1 once each has failed and `deadline_ns` has passed, or has turned us
 * away for good. */
int pool_insist(struct pool *pool, uint64_t devices, uint64_t deadline_ns);

/* For a forked child, where no thread survives: closes the inherited sockets without a word. The
 * pool and its sessions must not be used again. */
void pool_abandon(struct pool *pool);

/* Totals of all sessions, lost ones too. */
struct traffic pool_traffic(struct pool *pool);

#endif
