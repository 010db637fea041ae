/* Many small allocations that are freed together. A zeroed arena is empty. Not thread-safe. */
#ifndef PRELOAD_OPENCL_SOURCE_ARENA_H
#define PRELOAD_OPENCL_SOURCE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_block *newest;
};

/* Returns zeroed memory, or NULL. */
void *arena_allocate(struct arena *arena, size_t size);

/* Returns a copy with a NUL after it, or NULL. */
char *arena_copy(struct arena *arena, const char *text, size_t size);

/* Leaves it empty. */
void arena_clear(struct arena *arena);

#endif
