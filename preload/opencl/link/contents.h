/* What the server's content cache has from earlier runs, and what this run has offered to it. */
#ifndef PRELOAD_OPENCL_LINK_CONTENTS_H
#define PRELOAD_OPENCL_LINK_CONTENTS_H

#include "preload/opencl/api/command.h"
#include "wire/protocol.h"

#include <stdint.h>

struct session;

/* Starts out zeroed. */
struct contents {
    struct met *met; /* the writes that have been offered or looked up */
    size_t met_count;
    size_t met_capacity;
    uint64_t met_bytes;

    struct recalled *recalled;
    size_t recalled_count;
    size_t recalled_capacity;
    uint64_t asking; /* the sequence number of the Recall under way, or 0 */
};

void contents_destroy(struct contents *contents);

/* What the cache knows a write by. It reads 2 KiB, and is 0 for what is not worth keeping. */
uint64_t contents_fingerprint(const void *host, const struct box *box);

/* Whether the server seems to have that, so that writing it would cost hashing and not sending.
 * Neither needs the lock. */
bool contents_seem_cached(const struct session *session, uint64_t fingerprint);

/* Returns the fingerprint by which to offer or look up this write, or 0 if it is to be neither.
 * `takes_frames` lets it be one that goes where another has gone. */
uint64_t contents_meet(struct session *session, const Wire__Place *target, const void *host,
                       const struct box *box, bool takes_frames);

/* Offers the write to the cache, unless a lost session may have: that would pass for an earlier
 * run. */
void contents_offer(const struct session *session, uint64_t fingerprint, const void *host,
                    const struct box *box, Wire__Write *write);

/* Has the server begin to load a content. Returns false if it cannot have it. */
bool contents_ask(struct session *session, uint64_t fingerprint);

/* After that: waits for the server, and returns whether it holds what has this SHA-256. */
bool contents_are_held(struct session *session, uint64_t fingerprint, const uint8_t *digest);

/* Takes a Recalled. Returns 0, -ENOMEM, or -EBADMSG if it was not asked for. */
int contents_take_answer(struct contents *contents, const Wire__Reply *reply);

#endif
