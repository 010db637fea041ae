/* Moves a root's bytes in bounded pieces, whatever its type. Needs the turn. */
#ifndef PRELOAD_OPENCL_PLACE_PIECE_H
#define PRELOAD_OPENCL_PLACE_PIECE_H

#include "common/macros.h"
#include "preload/opencl/api/command.h"
#include "preload/opencl/place/store.h"

#include <stdint.h>

struct memory;
struct receipt;

/* No piece is larger, unless one row of an image is. */
#define PIECE_LIMIT (4 * MIB)

/* Cuts the next piece off `*rest`, which in an image must be whole rows. False when nothing is
 * left. */
bool piece_next(const struct memory *root, struct range *rest, struct range *piece);

/* Returns malloc'd room for any piece of `range`, or NULL. */
void *piece_allocate(const struct memory *root, struct range range);

/* A transfer between a piece of the root and either `buffer` or `bytes`. */
struct command piece_command(const struct memory *root, struct range piece, cl_mem buffer,
                             void *bytes, enum direction direction);

/* Stores a server's results. Memory that the program lent is left alone if it has them. */
cl_int piece_store(struct store *store, struct memory *root, struct range piece, const void *bytes);

/* These give the XXH3-64 of a piece; the second once the server has finished, in little-endian. */
bool piece_digest_stored(struct store *store, struct memory *root, struct range piece,
                         uint64_t *digest);
cl_int piece_digest_remote(struct memory *root, struct range piece, uint64_t *digest);

/* Bytes that go TO_HOST are there once the server has finished. `receipt` may be NULL. */
cl_int piece_move_remote(struct memory *root, struct range piece, void *bytes,
                         enum direction direction, struct receipt *receipt);

#endif
