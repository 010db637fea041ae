/*
 * A connection on which both ends have proved to know a code. The client's lasting key is exported
 * from its handshake, so that key never travels, and a code learned later does not give it away.
 *
 *     client: {"name": what to call it}
 *     host:   {"server": HOST:PORT or null, "port": rpcd's, "multicast_name": NAME.local or null}
 *     client: {}, once it has stored all
 *
 * Either may send {"error": why} in place of its note. Each note is JSON, padded with zeros to
 * 1,024 bytes of bulk data. Functions return 0 or a negative errno.
 */
#ifndef WIRE_PAIRING_MEETING_H
#define WIRE_PAIRING_MEETING_H

#include "wire/address.h"
#include "wire/handshake.h"

#include <jansson.h>

#define PAIRING_PORT "7458"

/* Starts out zeroed. */
struct meeting {
    struct channel *channel;
    struct key key; /* the lasting one, without a name */
    struct address peer;
};

/* Takes over a socket whose handshake is done. */
int meeting_begin(struct meeting *meeting, int fd, const struct handshake *handshake,
                  struct error *error);

/* The client's way in. -EACCES means that the code is not the host's. */
int meeting_call(struct meeting *meeting, const struct address *host, const struct key *code,
                 struct error *error);

/* Takes over the note. */
int meeting_send(struct meeting *meeting, json_t *note, struct error *error);

/* -ECANCELED means that the peer sent an error. */
int meeting_receive(struct meeting *meeting, json_t **note, struct error *error);

/* Tells the peer why we give up. */
void meeting_decline(struct meeting *meeting, const struct error *cause);

void meeting_end(struct meeting *meeting);

#endif
