/* XXH3 in the widest vectors that the processor has, which the static library cannot choose. */
#ifndef PRELOAD_OPENCL_LINK_HASH_H
#define PRELOAD_OPENCL_LINK_HASH_H

#include "preload/opencl/link/hash_avx2.h"

#include <xxhash.h>

static inline void hash_add(XXH3_state_t *state, const void *bytes, size_t size)
{
#if HASH_HAS_AVX2
    if (__builtin_cpu_supports("avx2")) {
        hash_add_avx2(state, bytes, size);
        return;
    }
#endif
    XXH3_64bits_update(state, bytes, size);
}

#endif
