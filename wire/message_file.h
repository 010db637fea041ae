/* A message in a cache, as its bytes and their XXH3-64. The file may be deleted, damaged or half
 * written at any time. */
#ifndef WIRE_MESSAGE_FILE_H
#define WIRE_MESSAGE_FILE_H

#include "common/arena.h"

#include <protobuf-c/protobuf-c.h>

/* Returns NULL unless the file is whole and this user's. The message takes the place of all that
 * was in the arena. The file is stamped as used. */
void *message_file_read(const char *path, const ProtobufCMessageDescriptor *type,
                        struct arena *arena);

/* Makes the folders too. After a failure there is no file. */
void message_file_write(const char *path, const ProtobufCMessage *message);

#endif
