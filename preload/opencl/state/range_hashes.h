/* Hashes of what a server holds of a root. Kernels do write to memory that is declared read-only,
 * and a hash shows that one has not, for far less than moving the bytes. Start from zero. */
#ifndef PRELOAD_OPENCL_STATE_RANGE_HASHES_H
#define PRELOAD_OPENCL_STATE_RANGE_HASHES_H

#include <stddef.h>
#include <stdint.h>

#include "preload/opencl/state/range_set.h"

struct range_hash {
    struct range range;
    uint64_t digest; /* XXH3-64 */
};

/* No two overlap. */
struct range_hashes {
    struct range_hash *items;
    size_t count;
    size_t capacity;
};

/* Forgets those that overlap `range`. */
void range_hashes_forget(struct range_hashes *hashes, struct range range);

/* Takes the place of those that it overlaps. Without room it is left out. */
void range_hashes_add(struct range_hashes *hashes, struct range_hash hash);

/* Returns the one for just that range, or NULL. */
const struct range_hash *range_hashes_find(const struct range_hashes *hashes, struct range range);

#endif
