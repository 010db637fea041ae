/*
 * Clients that have proved a key, until they get a worker or a refusal. Only a few workers start at
 * once: a crowd of them would starve the listener, and its other handshakes would time out. Those
 * who wait get heartbeats.
 */
#ifndef RPCD_LISTENER_LOBBY_H
#define RPCD_LISTENER_LOBBY_H

#include "common/list.h"
#include "rpcd/control.h"

#include <uv.h>

struct server;

struct lobby {
    struct server *server;
    struct list guests; /* the oldest first */
    size_t count;
    uv_timer_t pulse;
};

void lobby_init(struct lobby *lobby, struct server *server);

/* Takes over `fd`. Without a key, `secrets` is NULL and `key_id` is "". */
void lobby_enter(struct lobby *lobby, int fd, const char *address,
                 const struct record_secrets *secrets, const char *key_id);

/* Hands out as many workers as the pool will start. */
void lobby_advance(struct lobby *lobby);

/* Hangs up on all. May be called again. */
void lobby_close(struct lobby *lobby);

#endif
