/* The messages of wire/eoffload.proto, and the numbers that both ends agree on. */
#ifndef WIRE_PROTOCOL_H
#define WIRE_PROTOCOL_H

#include "common/macros.h"
#include "wire/eoffload.pb-c.h"

#include <stdbool.h>

#define WIRE_VERSION 2u
#define WIRE_OLDEST_VERSION 2u

#define WIRE_DEFAULT_PORT 7457

#define WIRE_MESSAGE_LIMIT (64 * MIB)
#define WIRE_CHUNK_LIMIT (256 * KIB)

/* Listed in a welcome, and offered on a connection. */
#define WIRE_MOST_CONTENTS 4096

struct refusal {
    Wire__Reply reply;
    Wire__Refusal body;
};

/* Returns a Reply that lives in `storage`, and borrows `message`. */
static inline Wire__Reply *refusal_reply(struct refusal *storage, Wire__Refusal__Cause cause,
                                         const char *message)
{
    *storage = (struct refusal){WIRE__REPLY__INIT, WIRE__REFUSAL__INIT};
    storage->body.cause = cause;
    storage->body.message = (char *)message;
    storage->reply.kind_case = WIRE__REPLY__KIND_REFUSAL;
    storage->reply.refusal = &storage->body;
    return &storage->reply;
}

#endif
