#include "common/arena.h"

#include "common/macros.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

/* AddressSanitizer sees an overrun only at the end of a block, so there each piece gets its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define BLOCK_SIZE ((size_t)0)
#else
#define BLOCK_SIZE (16 * KIB)
#endif

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX)
        return NULL;
    size_t rounded = size + -size % alignof(max_align_t);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < rounded) {
        size_t capacity = MAX(rounded, BLOCK_SIZE);
        block = malloc(sizeof *block + capacity);
        if (!block)
            return NULL;
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    char *piece = block->bytes + block->used;
    block->used += rounded;
    arena->total += rounded;
    return memset(piece, 0, size);
}

char *arena_copy(struct arena *arena, const char *text, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    return copy && size ? memcpy(copy, text, size) : copy;
}

void arena_reset(struct arena *arena)
{
    for (struct arena_block *block; (block = arena->newest); free(block)) {
        if (!block->older && block->capacity == BLOCK_SIZE) {
            block->used = 0;
            break;
        }
        arena->newest = block->older;
    }
    arena->total = 0;
}

void arena_clear(struct arena *arena)
{
    arena_reset(arena);
    free(TAKE(arena->newest));
}
