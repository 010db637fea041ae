/* The messages of wire/eoffload.proto, and the numbers that both ends agree on. */
#ifndef WIRE_PROTOCOL_H
#define WIRE_PROTOCOL_H

#include "common/macros.h"
#include "wire/eoffload.pb-c.h"

#define WIRE_VERSION 1u
#define WIRE_OLDEST_VERSION 1u

#define WIRE_DEFAULT_PORT 7457

#define WIRE_MESSAGE_LIMIT (64 * MIB)
#define WIRE_CHUNK_LIMIT (256 * KIB)

#endif
