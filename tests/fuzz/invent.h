/* Well-formed messages with any content, made from a fuzzer's bytes, so that they get past the
 * decoder. Numbers tend to be small, and so to name objects that exist. */
#ifndef TESTS_FUZZ_INVENT_H
#define TESTS_FUZZ_INVENT_H

#include <protobuf-c/protobuf-c.h>

struct supply {
    const uint8_t *bytes;
    size_t left;
};

/* Zeros once the supply has run out. */
uint8_t invent_byte(struct supply *supply);

/* Free it with protobuf_c_message_free_unpacked(message, NULL). */
void *invent_message(struct supply *supply, const ProtobufCMessageDescriptor *type);

#endif
