#include "wire/arena.h"

#include "wire/protocol.h"

/* Two bytes of a hostile message can ask for a hundred. */
#define ARENA_LIMIT (4 * WIRE_MESSAGE_LIMIT)

/* AddressSanitizer sees an overrun only at the end of a block, so there each piece gets its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define BLOCK_SIZE ((size_t)0)
#else
#define BLOCK_SIZE (256 * KIB)
#endif

struct arena_block {
    struct arena_block *older;
    alignas(8) uint8_t bytes[];
};

static void *allocate(void *context, size_t size)
{
    struct arena *arena = context;
    if (size > ARENA_LIMIT - arena->total)
        return NULL;
    size_t rounded = (size + 7) & ~(size_t)7;
    if (rounded > arena->left) {
        struct arena_block *block = malloc(sizeof *block + MAX(rounded, BLOCK_SIZE));
        if (!block)
            return NULL;
        block->older = arena->blocks;
        arena->blocks = block;
        arena->next = block->bytes;
        arena->left = MAX(rounded, BLOCK_SIZE);
    }
    void *piece = arena->next;
    arena->next += rounded;
    arena->left -= rounded;
    arena->total += rounded;
    return piece;
}

static void keep(UNUSED void *context, UNUSED void *piece)
{
}

void arena_init(struct arena *arena)
{
    arena->allocator = (ProtobufCAllocator){allocate, keep, arena};
    arena->blocks = NULL;
    arena_reset(arena);
}

void arena_reset(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->older;
        free(block);
    }
    arena->next = arena->first;
    arena->left = MIN(sizeof arena->first, BLOCK_SIZE);
    arena->total = 0;
}
