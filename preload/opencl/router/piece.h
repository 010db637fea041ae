/* Moves a root memory object's bytes in bounded pieces, whatever its type and host-access flags. */
#ifndef PRELOAD_OPENCL_ROUTER_PIECE_H
#define PRELOAD_OPENCL_ROUTER_PIECE_H

#include "preload/opencl/router/memory.h"

/* No piece is larger, unless one row of an image is. */
#define PIECE_LIMIT (4 * MIB)

enum direction {
    TO_HOST,
    FROM_HOST
};

/* Cuts the next piece off `*rest`, which in an image must be whole rows. False when nothing is
 * left. */
bool piece_next(const struct memory *root, struct range *rest, struct range *piece);

/* Moves a piece of the local copy, and waits. Needs the turn. */
cl_int piece_move_local(struct memory *root, struct range piece, void *bytes,
                        enum direction direction);

/* The same for a server's results. Memory that the program lent is left alone if it has them. */
cl_int piece_store(struct memory *root, struct range piece, const void *bytes);

/* These give the XXH3-64 of a piece; the second once the mirror has finished, in little-endian. */
bool piece_digest_local(struct memory *root, struct range piece, uint64_t *digest);
cl_int piece_digest_remote(struct memory *root, struct range piece, uint64_t *digest);

/* Moves a piece of the twin. Bytes that go TO_HOST are there once the mirror has finished. */
cl_int piece_move_remote(struct memory *root, struct range piece, void *bytes,
                         enum direction direction);

#endif
