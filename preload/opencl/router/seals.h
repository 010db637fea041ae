/* Hashes of what a root's twin holds. Kernels do write to memory that is declared read-only, and a
 * hash shows that one has not, for far less than moving the bytes. Start from zero. */
#ifndef PRELOAD_OPENCL_ROUTER_SEALS_H
#define PRELOAD_OPENCL_ROUTER_SEALS_H

#include "preload/opencl/router/range_set.h"

#include <stdint.h>

struct seal {
    struct range range;
    uint64_t digest; /* XXH3-64 */
};

/* No two overlap. */
struct seals {
    struct seal *items;
    size_t count;
    size_t capacity;
};

/* Forgets those that overlap `range`. */
void seals_break(struct seals *seals, struct range range);

/* Takes the place of those that it overlaps. Without room it is left out. */
void seals_add(struct seals *seals, struct seal seal);

/* Returns the one for just that range, or NULL. */
const struct seal *seals_find(const struct seals *seals, struct range range);

#endif
