/* Many small allocations that are freed together. A zeroed arena is empty. Not thread-safe. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_block *newest;
    size_t total; /* of the bytes given out */
};

/* Returns zeroed memory, or NULL. */
void *arena_allocate(struct arena *arena, size_t size);

/* Returns a copy with a NUL after it, or NULL. */
char *arena_copy(struct arena *arena, const char *text, size_t size);

/* Takes back all that was given out, but keeps a little room, so that the next few allocations need
 * no malloc. */
void arena_reset(struct arena *arena);

/* Leaves it empty. */
void arena_clear(struct arena *arena);

#endif
