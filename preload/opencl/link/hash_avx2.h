/* XXH3_64bits_update, compiled again for AVX2. Use it through hash.h. */
#ifndef PRELOAD_OPENCL_LINK_HASH_AVX2_H
#define PRELOAD_OPENCL_LINK_HASH_AVX2_H

#include <stddef.h>

/* Only GCC can change the target of a header's functions. */
#if defined(__x86_64__) && !defined(__clang__)
#define HASH_HAS_AVX2 1
#else
#define HASH_HAS_AVX2 0
#endif

void hash_add_avx2(void *state, const void *bytes, size_t size);

#endif
