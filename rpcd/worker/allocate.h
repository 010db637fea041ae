/* A worker that is out of memory ends: its client sees a lost server, and nobody else is hurt. */
#ifndef RPCD_WORKER_ALLOCATE_H
#define RPCD_WORKER_ALLOCATE_H

#include "common/arena.h"

#include <protobuf-c/protobuf-c.h>

/* Both return zeroed memory, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *allocate_in(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* A protobuf message with its defaults. */
void *allocate_message(struct arena *arena, const ProtobufCMessageDescriptor *type);

#endif
