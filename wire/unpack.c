#include "wire/unpack.h"

#include "wire/protocol.h"

/* Two bytes of a hostile message can ask for a hundred. */
#define MOST_UNPACKED (4 * WIRE_MESSAGE_LIMIT)

static void *allocate(void *context, size_t size)
{
    struct arena *arena = context;
    return size <= MOST_UNPACKED - arena->total ? arena_allocate(arena, size) : NULL;
}

static void keep(UNUSED void *context, UNUSED void *piece)
{
}

ProtobufCMessage *unpack_message(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                 const uint8_t *bytes, size_t size)
{
    arena_reset(arena);
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, keep, arena}, size,
                                     bytes);
}
