#include "preload/opencl/state/blocks.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/macros.h"

#define SMALLEST_SPARE (64 * KIB)
#define HUGE_PAGE (2 * MIB)

static void prefer_huge_pages(struct block *block)
{
    size_t skipped = -(uintptr_t)block->bytes % HUGE_PAGE;
    if (block->size >= skipped + HUGE_PAGE)
        madvise(block->bytes + skipped, (block->size - skipped) / HUGE_PAGE * HUGE_PAGE,
                MADV_HUGEPAGE);
}

/* The bytes follow the block, aligned as malloc aligns. */
static struct block *create(size_t size, bool is_zeroed)
{
    size_t header = 4 * _Alignof(max_align_t);
    _Static_assert(sizeof(struct block) <= 4 * _Alignof(max_align_t), "the header fits");
    struct block *block = is_zeroed ? calloc(1, header + size) : malloc(header + size);
    if (!block)
        return NULL;
    *block = (struct block){.bytes = (char *)block + header, .size = size};
    prefer_huge_pages(block);
    return block;
}

struct block *block_create_zeroed(size_t size)
{
    return create(size, true);
}

struct block *block_adopt_spilled(void *mapping, size_t size)
{
    struct block *block = malloc(sizeof *block);
    if (block)
        *block = (struct block){.bytes = mapping, .size = size, .is_spilled = true};
    else
        munmap(mapping, size);
    return block;
}

void block_free(struct block *block)
{
    if (block && block->is_spilled)
        munmap(block->bytes, block->size);
    free(block);
}

void block_rest(struct block *block)
{
    if (block && block->is_spilled)
        madvise(block->bytes, block->size, MADV_DONTNEED);
}

void block_pool_empty(struct block_pool *pool)
{
    list_for_each (struct block, block, &pool->spares, link)
        block_free(block);
    list_init(&pool->spares);
    pool->spare_bytes = 0;
}

struct block *block_pool_take(struct block_pool *pool, size_t size, size_t room)
{
    if (size >= SMALLEST_SPARE) {
        list_for_each (struct block, spare, &pool->spares, link) {
            if (spare->size == size) {
                list_remove(&spare->link);
                pool->spare_bytes -= size;
                return spare;
            }
        }
    }
    if (pool->spare_bytes + size > room)
        block_pool_empty(pool);
    return create(size, false);
}

void block_pool_give(struct block_pool *pool, struct block *block, size_t room)
{
    if (block && !block->is_spilled && block->size >= SMALLEST_SPARE &&
        pool->spare_bytes + block->size <= room) {
        list_append(&pool->spares, &block->link);
        pool->spare_bytes += block->size;
    } else {
        block_free(block);
    }
}
