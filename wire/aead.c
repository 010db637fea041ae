#include "wire/aead.h"

#include "wire/crypto.h"
#include "wire/intel_gcm.h"

#include <openssl/evp.h>

/* It has one of the two. */
struct aead {
    EVP_CIPHER_CTX *openssl;
    struct intel_gcm *intel;
};

/* A constant without the library, so that no call to it is left to link, even unoptimised. */
#define IS_INTELS(aead) (HAVE_INTEL_GCM && (aead)->intel)

void aead_prepare(void)
{
    crypto_init();
    if (HAVE_INTEL_GCM)
        intel_gcm_is_available();
}

static bool set_key(struct aead *aead, enum aead_kind kind, const uint8_t *key, bool sealing)
{
    if (HAVE_INTEL_GCM && kind == AEAD_FASTEST_AES_128_GCM && intel_gcm_is_available()) {
        aead->intel = intel_gcm_create(key, sealing);
        return aead->intel;
    }
    aead->openssl = crypto_init() ? EVP_CIPHER_CTX_new() : NULL;
    const EVP_CIPHER *cipher =
        kind == AEAD_CHACHA20_POLY1305 ? EVP_chacha20_poly1305() : EVP_aes_128_gcm();
    return aead->openssl && EVP_CipherInit_ex(aead->openssl, cipher, NULL, key, NULL, sealing);
}

struct aead *aead_create(enum aead_kind kind, const uint8_t *key, bool sealing)
{
    struct aead *aead = calloc(1, sizeof *aead);
    if (!aead || set_key(aead, kind, key, sealing))
        return aead;
    aead_free(aead);
    return NULL;
}

void aead_free(struct aead *aead)
{
    if (!aead)
        return;
    if (IS_INTELS(aead))
        intel_gcm_free(aead->intel);
    EVP_CIPHER_CTX_free(aead->openssl);
    free(aead);
}

static bool update(EVP_CIPHER_CTX *openssl, uint8_t *output, const uint8_t *input, size_t size)
{
    int written;
    return size == 0 || EVP_CipherUpdate(openssl, output, &written, input, (int)size);
}

static bool finish(EVP_CIPHER_CTX *openssl)
{
    uint8_t nothing[EVP_MAX_BLOCK_LENGTH];
    int written;
    return EVP_CipherFinal_ex(openssl, nothing, &written);
}

bool aead_begin(struct aead *aead, const uint8_t nonce[AEAD_NONCE_SIZE], const uint8_t *header,
                size_t size)
{
    if (IS_INTELS(aead)) {
        intel_gcm_begin(aead->intel, nonce, header, size);
        return true;
    }
    const int same_direction = -1;
    return EVP_CipherInit_ex(aead->openssl, NULL, NULL, NULL, nonce, same_direction) &&
           update(aead->openssl, NULL, header, size);
}

bool aead_transform(struct aead *aead, uint8_t *output, const uint8_t *input, size_t size)
{
    if (IS_INTELS(aead)) {
        intel_gcm_transform(aead->intel, output, input, size);
        return true;
    }
    return update(aead->openssl, output, input, size);
}

bool aead_end_sealing(struct aead *aead, uint8_t tag[AEAD_TAG_SIZE])
{
    if (IS_INTELS(aead)) {
        intel_gcm_end(aead->intel, tag, AEAD_TAG_SIZE);
        return true;
    }
    return finish(aead->openssl) &&
           EVP_CIPHER_CTX_ctrl(aead->openssl, EVP_CTRL_AEAD_GET_TAG, AEAD_TAG_SIZE, tag) > 0;
}

bool aead_end_opening(struct aead *aead, const uint8_t tag[AEAD_TAG_SIZE])
{
    if (IS_INTELS(aead)) {
        uint8_t expected[AEAD_TAG_SIZE];
        intel_gcm_end(aead->intel, expected, sizeof expected);
        return CRYPTO_memcmp(expected, tag, sizeof expected) == 0;
    }
    /* OpenSSL only reads the tag. */
    return EVP_CIPHER_CTX_ctrl(aead->openssl, EVP_CTRL_AEAD_SET_TAG, AEAD_TAG_SIZE, (void *)tag) >
               0 &&
           finish(aead->openssl);
}
