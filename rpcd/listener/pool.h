/*
 * The worker processes. Each serves one client, may linger to finish its builds, and then ends. A
 * worker is confined to its key's cache before it loads a driver, so a spare fits only one key:
 * spares are kept for the keys that connected last.
 */
#ifndef RPCD_LISTENER_POOL_H
#define RPCD_LISTENER_POOL_H

#include "common/list.h"
#include "rpcd/listener/config.h"
#include "wire/key.h"

#include <uv.h>

struct server;
struct worker;

struct pool {
    struct server *server;
    struct list workers; /* the oldest first */
    size_t count;
    size_t clients;
    bool failing;   /* the latest worker to try could not start */
    size_t loading; /* workers that are not ready yet */
    size_t most_loading;
    size_t lingering;
    char expected[MOST_SPARES][KEY_ID_LENGTH + 1]; /* a key for each spare */
    size_t next_expected;
    uv_timer_t restock;
};

void pool_init(struct pool *pool, struct server *server);

/* Starts the first spare, whose fate shows whether this machine can serve at all. */
int pool_start(struct pool *pool, struct error *error);

/* Starts and ends spares until they match the expected keys. */
void pool_restock(struct pool *pool);

/* Whether there is a spare for this key, or few enough workers are starting to add one. */
bool pool_can_take(const struct pool *pool, const char *key_id);

/* The stamp of the spare that pool_take would return, if that is ready; else 0. */
uint64_t pool_next_stamp(const struct pool *pool, const char *key_id);

/* Returns a spare or a new worker for pool_assign, or NULL. */
struct worker *pool_take(struct pool *pool, const char *key_id, struct error *error);

/* Takes over the client's socket. */
void pool_assign(struct worker *worker, const struct order *order, int fd);

/* Ends the workers of keys that the server no longer holds. */
void pool_apply_keys(struct pool *pool);

/* Ends the spares, tells the clients to leave, and ends their workers after `grace_ms`. */
void pool_drain(struct pool *pool, uint32_t grace_ms);

/* Once it is empty. */
void pool_close(struct pool *pool);

#endif
