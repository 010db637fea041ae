/*
 * Invitations on the local network, by DNS-SD through Avahi. Each is named after the start of its
 * key's public id, so a client passes over those of other hosts and uses up none of their tries.
 */
#ifndef WIRE_PAIRING_DISCOVERY_H
#define WIRE_PAIRING_DISCOVERY_H

#include "wire/pairing/meeting.h"

struct discovery;

/* Returns NULL, and says why, if Avahi is not running. */
struct discovery *discovery_open(struct error *error);

/* Withdraws what was announced. Accepts NULL. */
void discovery_close(struct discovery *discovery);

/* Returns 0 or a negative errno. */
int discovery_announce(struct discovery *discovery, const struct key *code, uint16_t port,
                       struct error *error);

/* This machine's NAME.local, or NULL. It lasts until the next call. */
const char *discovery_host_name(struct discovery *discovery);

/* Looks for the invitation for a few seconds, and calls it as meeting_call does. */
int discovery_call(struct discovery *discovery, const struct key *code, struct meeting *meeting,
                   struct error *error);

#endif
