/* LZ4 for bulk chunks, used only while it saves more time on the link than it takes. */
#ifndef WIRE_COMPRESSOR_H
#define WIRE_COMPRESSOR_H

#include <stddef.h>
#include <stdint.h>

/* Starts out zeroed. */
struct compressor {
    uint64_t link_rate; /* bytes a second; 0 if not known */
    size_t pause;       /* bytes to pass over after the next try that does not pay */
    size_t pause_left;
};

/* Returns the size of the block that it wrote to `block`, which has room for `size` bytes, or 0 if
 * the chunk should go as it is. */
size_t compressor_try(struct compressor *compressor, const void *chunk, size_t size, void *block);

#endif
