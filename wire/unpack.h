/* Decoding a message into bounded memory. */
#ifndef WIRE_UNPACK_H
#define WIRE_UNPACK_H

#include "common/arena.h"

#include <protobuf-c/protobuf-c.h>

/* The message takes the place of all that was in the arena. Returns NULL if it is malformed, or
 * memory ran out. */
ProtobufCMessage *unpack_message(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                 const uint8_t *bytes, size_t size);

#endif
