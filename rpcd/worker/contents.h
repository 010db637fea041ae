/* A session's use of its key's content cache. wire/eoffload.proto describes it under Recall. */
#ifndef RPCD_WORKER_CONTENTS_H
#define RPCD_WORKER_CONTENTS_H

#include "wire/protocol.h"

struct peer;

/* Starts out zeroed, which is a cache that is off. */
struct contents {
    int folder;
    int sightings; /* -1 until the first offer */
    uint64_t most_stored;
    uint64_t most_held;

    uint64_t began_ns; /* on the calendar's clock */
    struct content *items;
    size_t count;
    uint64_t *listed; /* the welcome's */
    uint64_t held_bytes;
    uint64_t stored_bytes;
    uint64_t stored_count;
};

/* Turns it on, with the limits in the welcome, which gets the list of what there is. */
void contents_open(struct contents *contents, int folder, Wire__Welcome *welcome);
void contents_close(struct contents *contents);

/* Answers a Recall. */
void contents_recall(struct contents *contents, struct peer *peer, const Wire__Command *command);

/* Hands over the malloc'd bytes of a content that has been recalled, or returns NULL. */
uint8_t *contents_take(struct contents *contents, ProtobufCBinaryData digest, uint64_t size);

/* Notes an upload that the client has offered, and returns whether to store it. */
bool contents_want(struct contents *contents, const Wire__Write *offer, uint64_t size);
void contents_store(struct contents *contents, uint64_t fingerprint, const void *bytes,
                    size_t size);

#endif
