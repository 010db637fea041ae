#include "common/hash_avx2.h"

#if HASH_HAS_AVX2
#pragma GCC target("avx2")

#define XXH_INLINE_ALL
#include <xxhash.h>

void hash_add_avx2(void *state, const void *bytes, size_t size)
{
    XXH3_64bits_update(state, bytes, size);
}

uint64_t hash_64_avx2(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}
#endif
