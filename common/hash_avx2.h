/* XXH3, compiled again for AVX2. Use it through hash.h. */
#ifndef COMMON_HASH_AVX2_H
#define COMMON_HASH_AVX2_H

#include <stddef.h>
#include <stdint.h>

/* Only GCC can change the target of a header's functions. */
#if defined(__x86_64__) && !defined(__clang__)
#define HASH_HAS_AVX2 1
#else
#define HASH_HAS_AVX2 0
#endif

void hash_add_avx2(void *state, const void *bytes, size_t size);
uint64_t hash_64_avx2(const void *bytes, size_t size);

#endif
