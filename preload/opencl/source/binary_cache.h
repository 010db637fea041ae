/* Remembers on disk which recipe made each of the local driver's binaries. Thread-safe. */
#ifndef PRELOAD_OPENCL_SOURCE_BINARY_CACHE_H
#define PRELOAD_OPENCL_SOURCE_BINARY_CACHE_H

#include "preload/opencl/source/recipe.h"

/* Beyond either, the entries that were used longest ago go. */
#define BINARY_CACHE_BYTES (256 * MIB)
#define BINARY_CACHE_ENTRIES 4096

/* Returns 0 or a negative errno. */
int binary_cache_store(const void *binary, size_t size, const struct recipe *recipe);

/* Returns a new reference, or NULL for a binary that is unknown or whose entry is damaged. */
struct recipe *binary_cache_find(const void *binary, size_t size);

#endif
