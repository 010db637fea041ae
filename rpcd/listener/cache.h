/*
 * The drivers' caches, as ROOT/programs-1/KEY_ID[.USER]/, and the content caches, likewise under
 * ROOT/contents-1. Several servers may share a root. It may be deleted or fill up at any time:
 * workers then build in their private folders, and keep no uploads.
 */
#ifndef RPCD_LISTENER_CACHE_H
#define RPCD_LISTENER_CACHE_H

#include "rpcd/listener/config.h"

#include <pthread.h>
#include <uv.h>

struct cache {
    char root[PATH_MAX / 2]; /* absolute and free of links; empty if there is none */
    uint64_t limit;
    uint64_t content_limit;
    bool failing;           /* the latest worker went without it */
    _Atomic uint64_t bytes; /* when last counted */
    _Atomic uint64_t content_bytes;

    /* Counting and evicting take long, so a thread does them, one round at a time. */
    uv_timer_t timer;
    const size_t *clients;
    bool had_clients; /* since the latest round began */
    bool has_thread;
    pthread_t thread;
    uint64_t sparing_ms;
    uint64_t next_round_ns;
};

/* By default it is in the user's cache folder, if there is one. Returns 0 or a negative errno. */
int cache_open(struct cache *cache, const struct config *config, struct error *error);

/* Keeps it within its bound from now on. `clients` is the count of those being served. */
void cache_start(struct cache *cache, uv_loop_t *loop, const size_t *clients);
void cache_stop(struct cache *cache);

/* Makes a key's folders and names them in `setup`, unless that fails. `key_id` is "" for no key. */
void cache_add_worker(struct cache *cache, const char *key_id, struct worker_setup *setup);

/* Removes what a revoked key has uploaded. */
void cache_forget_key(const struct cache *cache, const char *key_id, const char *user);

/* A client has left, and may have added to it. */
void cache_note_use(struct cache *cache);

#endif
