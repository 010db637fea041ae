/* Large pieces of host memory. Fresh pages cost more than a copy into them, so a pool uses blocks
 * again. Not thread-safe. */
#ifndef PRELOAD_OPENCL_STATE_BLOCKS_H
#define PRELOAD_OPENCL_STATE_BLOCKS_H

#include "common/list.h"

struct block {
    struct list link;
    char *bytes;
    size_t size;
    bool is_spilled; /* its bytes are a mapped file's */
};

struct block_pool {
    struct list spares;
    size_t spare_bytes;
};

/* These return NULL without memory. The second takes over a mapping, even then. */
struct block *block_create_zeroed(size_t size);
struct block *block_adopt_spilled(void *mapping, size_t size);
void block_free(struct block *block); /* accepts NULL */

/* Its bytes will not be used for a while, so a spilled one need take no memory. */
void block_rest(struct block *block);

/* The spares are kept within `room` bytes. */
struct block *block_pool_take(struct block_pool *pool, size_t size, size_t room);
void block_pool_give(struct block_pool *pool, struct block *block, size_t room);
void block_pool_empty(struct block_pool *pool);

#endif
