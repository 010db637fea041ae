/* The keys that may connect, which follow their files. */
#ifndef RPCD_LISTENER_KEYS_H
#define RPCD_LISTENER_KEYS_H

#include "wire/key.h"

#include <uv.h>

struct server;

struct keys {
    struct server *server;
    struct key_ring ring;
    uv_timer_t timer;
    /* Fingerprints of the files, when they were last */
    uint64_t loaded, added_from, looked_at;
};

/* Returns 0 or a negative errno. Clear the ring either way. */
int keys_load(struct keys *keys, struct server *server, struct error *error);

/* Reloads the files whenever they have changed, and have then been left alone for a moment: an
 * editor may empty or remove a file on its way to saving it. */
void keys_start(struct keys *keys);
void keys_stop(struct keys *keys);

/* A file that is gone is a way to revoke its keys. Any other fault changes nothing. */
void keys_reload(struct keys *keys);

/* Takes up new keys at once, for a client that has only just been given one. */
void keys_add_new(struct keys *keys);

#endif
