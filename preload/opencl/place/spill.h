/* Nameless files in the cache folder, for what does not fit in memory. */
#ifndef PRELOAD_OPENCL_PLACE_SPILL_H
#define PRELOAD_OPENCL_PLACE_SPILL_H

#include <stddef.h>

struct block;

/* Returns a descriptor, or -1. */
int spill_open_file(void);

/* Returns a block of zeros for which the disk has room, or NULL. */
struct block *spill_create_block(size_t size);

#endif
