#include "preload/opencl/source/arena.h"

#include "common/macros.h"

#include <stdalign.h>
#include <string.h>

#define BLOCK_SIZE (16 * KIB)

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
    size += -size % alignof(max_align_t);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < size) {
        size_t capacity = MAX(size, BLOCK_SIZE);
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

char *arena_copy(struct arena *arena, const char *text, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    return copy && size ? memcpy(copy, text, size) : copy;
}

void arena_clear(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
