/*
 * The drivers' caches, as ROOT/programs-1/KEY_ID[.USER]/. Several servers may share a root. It may
 * be deleted or fill up at any time: workers then build in their private folders.
 */
#ifndef RPCD_LISTENER_CACHE_H
#define RPCD_LISTENER_CACHE_H

#include "rpcd/control.h"

#include <pthread.h>
#include <uv.h>

struct cache {
    char root[PATH_MAX / 2]; /* absolute and free of links; empty if there is none */
    uint64_t limit;
    bool failing;           /* the latest worker went without it */
    _Atomic uint64_t bytes; /* when last counted */

    /* Counting and evicting take long, so a thread does them, one round at a time. */
    uv_timer_t timer;
    const size_t *clients;
    bool had_clients; /* since the latest round began */
    bool has_thread;
    pthread_t thread;
    uint64_t sparing_ms;
    uint64_t next_round_ns;
};

/* A NULL `root` means the user's cache folder, if there is one. Returns 0 or a negative errno. */
int cache_open(struct cache *cache, const char *root, uint64_t limit, struct error *error);

/* Keeps it within its bound from now on. `clients` is the count of those being served. */
void cache_start(struct cache *cache, uv_loop_t *loop, const size_t *clients);
void cache_stop(struct cache *cache);

/* Makes a key's folder and names it in `setup`, unless that fails. `key_id` is "" for no key. */
void cache_add_worker(struct cache *cache, const char *key_id, struct worker_setup *setup);

/* A client has left, and may have added to it. */
void cache_note_use(struct cache *cache);

#endif
