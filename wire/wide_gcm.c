#include "wire/wide_gcm.h"

#if HAVE_IPSEC_MB

#define LINUX /* the header aligns its keys only then */
#include <intel-ipsec-mb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>

/* The library exports these, but its header offers them only through a table of all its ciphers,
 * which would add 12 MB to every program. */
#define DECLARE_WIDE(name) extern __typeof__(name##_avx_gen4) name##_vaes_avx512
DECLARE_WIDE(aes_gcm_precomp_128);
DECLARE_WIDE(aes_gcm_init_128);
DECLARE_WIDE(aes_gcm_enc_128_update);
DECLARE_WIDE(aes_gcm_dec_128_update);
DECLARE_WIDE(aes_gcm_enc_128_finalize);
DECLARE_WIDE(aes_gcm_dec_128_finalize);

struct wide_gcm {
    struct gcm_key_data key;
    struct gcm_context_data message;
    bool sealing;
};

/* For AVX512VL, glibc's macro shifts an int by 31, which is undefined. */
bool wide_gcm_is_available(void)
{
    return CPU_FEATURE_ACTIVE(VAES) && CPU_FEATURE_ACTIVE(VPCLMULQDQ) &&
           CPU_FEATURE_ACTIVE(AVX512F) && __builtin_cpu_supports("avx512vl") &&
           CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(BMI2);
}

struct wide_gcm *wide_gcm_create(const uint8_t *key, bool sealing)
{
    struct wide_gcm *gcm = aligned_alloc(_Alignof(struct wide_gcm), sizeof *gcm);
    if (!gcm)
        return NULL;
    gcm->sealing = sealing;
    aes_keyexp_128_enc_avx512(key, gcm->key.expanded_keys);
    aes_gcm_precomp_128_vaes_avx512(&gcm->key);
    return gcm;
}

void wide_gcm_free(struct wide_gcm *gcm)
{
    if (gcm)
        explicit_bzero(gcm, sizeof *gcm);
    free(gcm);
}

void wide_gcm_begin(struct wide_gcm *gcm, const uint8_t *nonce, const uint8_t *header, size_t size)
{
    aes_gcm_init_128_vaes_avx512(&gcm->key, &gcm->message, nonce, header, size);
}

void wide_gcm_transform(struct wide_gcm *gcm, uint8_t *output, const uint8_t *input, size_t size)
{
    if (gcm->sealing)
        aes_gcm_enc_128_update_vaes_avx512(&gcm->key, &gcm->message, output, input, size);
    else
        aes_gcm_dec_128_update_vaes_avx512(&gcm->key, &gcm->message, output, input, size);
}

void wide_gcm_end(struct wide_gcm *gcm, uint8_t *tag, size_t size)
{
    if (gcm->sealing)
        aes_gcm_enc_128_finalize_vaes_avx512(&gcm->key, &gcm->message, tag, size);
    else
        aes_gcm_dec_128_finalize_vaes_avx512(&gcm->key, &gcm->message, tag, size);
}

#endif
