/* A frame is four big-endian bytes, with the kind in the top four bits and the size of the body in
 * the others, and then the body. No kind looks like the start of a TLS record. */
#ifndef WIRE_FRAME_H
#define WIRE_FRAME_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define FRAME_HEADER_SIZE 4

enum frame_kind {
    FRAME_MESSAGE = 8,
    FRAME_CHUNK = 9,
    FRAME_LZ4_CHUNK = 10, /* the body is an LZ4 block */
    FRAME_HEARTBEAT = 11
};

struct frame {
    enum frame_kind kind;
    size_t size;
};

static inline void frame_encode(uint8_t *header, enum frame_kind kind, size_t size)
{
    uint32_t word = htobe32((uint32_t)kind << 28 | (uint32_t)size);
    memcpy(header, &word, sizeof word);
}

static inline struct frame frame_decode(const uint8_t *header)
{
    uint32_t word;
    memcpy(&word, header, sizeof word);
    word = be32toh(word);
    return (struct frame){(enum frame_kind)(word >> 28), word & 0x0fffffff};
}

#endif
