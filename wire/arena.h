/* Memory for one decoded message at a time. An ordinary command needs no malloc. */
#ifndef WIRE_ARENA_H
#define WIRE_ARENA_H

#include <protobuf-c/protobuf-c.h>
#include <stdalign.h>

struct arena {
    ProtobufCAllocator allocator;
    struct arena_block *blocks; /* the newest first */
    uint8_t *next;
    size_t left;
    size_t total;
    alignas(8) uint8_t first[16384];
};

/* The arena must not move afterwards. */
void arena_init(struct arena *arena);

/* Frees all that was allocated. */
void arena_reset(struct arena *arena);

#endif
