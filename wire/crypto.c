#include "wire/crypto.h"

#include <errno.h>
#include <openssl/hmac.h>
#include <openssl/ssl.h>
#include <string.h>

bool crypto_init(void)
{
    /* Programs call OpenCL from atexit handlers, and the system's configuration may name providers
     * that would bring in a second OpenSSL. */
    return OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_NO_LOAD_CONFIG, NULL) == 1;
}

int crypto_derive(const uint8_t secret[CRYPTO_DIGEST_SIZE], const char *label, uint8_t *output,
                  size_t size)
{
    uint8_t info[64] = {0, (uint8_t)size};
    size_t length = (size_t)snprintf((char *)info + 3, sizeof info - 4, "tls13 %s", label);
    info[2] = (uint8_t)length;
    info[3 + length] = 0; /* the context's length */
    info[4 + length] = 1; /* HKDF's block counter */

    uint8_t digest[CRYPTO_DIGEST_SIZE];
    if (!crypto_init() ||
        !HMAC(EVP_sha256(), secret, CRYPTO_DIGEST_SIZE, info, length + 5, digest, NULL))
        return -EIO;
    memcpy(output, digest, size);
    explicit_bzero(digest, sizeof digest);
    return 0;
}

struct crypto_hasher {
    EVP_MD_CTX *context;
    bool is_sound;
};

struct crypto_hasher *crypto_hasher_create(void)
{
    struct crypto_hasher *hasher = crypto_init() ? malloc(sizeof *hasher) : NULL;
    if (hasher) {
        hasher->context = EVP_MD_CTX_new();
        hasher->is_sound = hasher->context && EVP_DigestInit(hasher->context, EVP_sha256());
    }
    return hasher;
}

void crypto_hasher_add(struct crypto_hasher *hasher, const void *bytes, size_t size)
{
    if (hasher)
        hasher->is_sound = hasher->is_sound && EVP_DigestUpdate(hasher->context, bytes, size);
}

bool crypto_hasher_end(struct crypto_hasher *hasher, uint8_t digest[CRYPTO_DIGEST_SIZE])
{
    if (!hasher)
        return false;
    bool is_sound = hasher->is_sound && EVP_DigestFinal(hasher->context, digest, NULL);
    EVP_MD_CTX_free(hasher->context);
    free(hasher);
    return is_sound;
}

void crypto_to_hex(const uint8_t *bytes, size_t size, char *text)
{
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

bool crypto_from_hex(const char *text, uint8_t *bytes, size_t size)
{
    if (strlen(text) != 2 * size)
        return false;
    for (size_t i = 0; i < size; i++) {
        int high = OPENSSL_hexchar2int((unsigned char)text[2 * i]);
        int low = OPENSSL_hexchar2int((unsigned char)text[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}
