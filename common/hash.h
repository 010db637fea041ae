/* XXH3 in the widest vectors that the processor has, which the static library cannot choose. */
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include "common/hash_avx2.h"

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

static inline uint64_t hash_64(const void *bytes, size_t size)
{
#if HASH_HAS_AVX2
    if (__builtin_cpu_supports("avx2"))
        return hash_64_avx2(bytes, size);
#endif
    return XXH3_64bits(bytes, size);
}

#endif
