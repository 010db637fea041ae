/*
 * What servers and compilers have answered in earlier runs, so that a program need not wait to hear
 * it again. It lives in the cache folder, and may be gone at any time. Nothing here needs a lock.
 */
#ifndef PRELOAD_OPENCL_LINK_ANSWERS_H
#define PRELOAD_OPENCL_LINK_ANSWERS_H

#include "wire/protocol.h"

/* Returns a message to free with protobuf_c_message_free_unpacked(), or NULL. `subject` is any text
 * that says whose answer it is, or to what. */
void *answers_recall(const ProtobufCMessageDescriptor *type, const char *subject);

void answers_keep(const ProtobufCMessage *message, const char *subject);

/* For a subject: circumstances_hash() as it was at the first call. */
uint64_t answers_circumstances(void);

#endif
