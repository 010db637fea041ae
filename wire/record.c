#include "wire/record.h"

#include "wire/crypto.h"

#include <errno.h>
#include <openssl/evp.h>
#include <string.h>

#define TAG_SIZE 16
#define CIPHERTEXT_LIMIT (RECORD_CONTENT_LIMIT + 1 + TAG_SIZE)

/* RFC 8446, section 5.5, allows AES-GCM 2^24.5. */
#define RECORDS_PER_KEY (UINT64_C(1) << 23)

enum content_type {
    CONTENT_ALERT = 21,
    CONTENT_HANDSHAKE = 22,
    CONTENT_DATA = 23
};

/* A KeyUpdate that does not ask for one in return. */
static const uint8_t key_update[] = {24, 0, 0, 1, 0};

static int install_key(struct record_cipher *cipher)
{
    bool aes = cipher->suite == RECORD_AES_128_GCM;
    uint8_t key[32];
    bool done =
        crypto_derive(cipher->secret, "key", key, aes ? 16 : 32) == 0 &&
        crypto_derive(cipher->secret, "iv", cipher->iv, sizeof cipher->iv) == 0 &&
        EVP_CipherInit_ex(cipher->context, aes ? EVP_aes_128_gcm() : EVP_chacha20_poly1305(), NULL,
                          key, NULL, cipher->sealing);
    explicit_bzero(key, sizeof key);
    cipher->sequence = 0;
    return done ? 0 : -EIO;
}

static int update_key(struct record_cipher *cipher)
{
    int result = crypto_derive(cipher->secret, "traffic upd", cipher->secret, RECORD_SECRET_SIZE);
    return result < 0 ? result : install_key(cipher);
}

int record_cipher_init(struct record_cipher *cipher, const struct record_secrets *secrets,
                       bool sealing)
{
    *cipher = (struct record_cipher){
        .context = crypto_init() ? EVP_CIPHER_CTX_new() : NULL,
        .suite = secrets->suite,
        .sealing = sealing,
        .records_per_key = RECORDS_PER_KEY,
    };
    memcpy(cipher->secret, sealing ? secrets->send : secrets->receive, RECORD_SECRET_SIZE);
    return cipher->context ? install_key(cipher) : -ENOMEM;
}

void record_cipher_destroy(struct record_cipher *cipher)
{
    EVP_CIPHER_CTX_free(cipher->context);
    explicit_bzero(cipher, sizeof *cipher);
}

static bool transform(struct record_cipher *cipher, uint8_t *output, const uint8_t *input,
                      size_t size)
{
    int written;
    return size == 0 || EVP_CipherUpdate(cipher->context, output, &written, input, (int)size);
}

static bool begin_record(struct record_cipher *cipher, const uint8_t *header)
{
    uint8_t nonce[sizeof cipher->iv];
    memcpy(nonce, cipher->iv, sizeof nonce);
    for (size_t i = 0; i < sizeof cipher->sequence; i++)
        nonce[sizeof nonce - 1 - i] ^= (uint8_t)(cipher->sequence >> (8 * i));
    cipher->sequence++;
    return EVP_CipherInit_ex(cipher->context, NULL, NULL, NULL, nonce, cipher->sealing) &&
           transform(cipher, NULL, header, RECORD_HEADER_SIZE);
}

static bool end_record(struct record_cipher *cipher)
{
    uint8_t nothing[EVP_MAX_BLOCK_LENGTH];
    int written;
    return EVP_CipherFinal_ex(cipher->context, nothing, &written);
}

static ssize_t seal(struct record_cipher *cipher, uint8_t type, const uint8_t *content, size_t size,
                    uint8_t *sealed)
{
    size_t length = size + 1 + TAG_SIZE;
    const uint8_t header[] = {CONTENT_DATA, 3, 3, (uint8_t)(length >> 8), (uint8_t)length};
    memcpy(sealed, header, sizeof header);
    uint8_t *body = sealed + sizeof header;
    if (!begin_record(cipher, header) || !transform(cipher, body, content, size) ||
        !transform(cipher, body + size, &type, 1) || !end_record(cipher) ||
        EVP_CIPHER_CTX_ctrl(cipher->context, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, body + size + 1) <= 0)
        return -EIO;
    return (ssize_t)(sizeof header + length);
}

ssize_t record_seal(struct record_cipher *cipher, const void *content, size_t size, uint8_t *sealed)
{
    ssize_t update = 0;
    if (cipher->sequence >= cipher->records_per_key) {
        update = seal(cipher, CONTENT_HANDSHAKE, key_update, sizeof key_update, sealed);
        if (update < 0 || update_key(cipher) < 0)
            return -EIO;
    }
    ssize_t record = seal(cipher, CONTENT_DATA, content, size, sealed + update);
    return record < 0 ? record : update + record;
}

ssize_t record_size(const uint8_t header[RECORD_HEADER_SIZE])
{
    ssize_t length = header[3] << 8 | header[4];
    if (header[0] != CONTENT_DATA || length <= TAG_SIZE || length > CIPHERTEXT_LIMIT)
        return -EBADMSG;
    return RECORD_HEADER_SIZE + length;
}

size_t record_content_bound(size_t size)
{
    return size - RECORD_HEADER_SIZE - 1 - TAG_SIZE;
}

ssize_t record_open(struct record_cipher *cipher, const uint8_t *sealed, size_t size,
                    uint8_t *content)
{
    const uint8_t *body = sealed + RECORD_HEADER_SIZE;
    size_t length = record_content_bound(size);
    uint8_t type = 0, tag[TAG_SIZE];
    memcpy(tag, body + length + 1, sizeof tag);
    if (!begin_record(cipher, sealed) || !transform(cipher, content, body, length) ||
        !transform(cipher, &type, body + length, 1) ||
        EVP_CIPHER_CTX_ctrl(cipher->context, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag) <= 0 ||
        !end_record(cipher))
        return -EBADMSG;

    /* Zeros after the type are padding. */
    while (type == 0 && length > 0)
        type = content[--length];
    if (type == CONTENT_DATA)
        return (ssize_t)length;
    if (type == CONTENT_HANDSHAKE && length == sizeof key_update &&
        memcmp(content, key_update, length) == 0)
        return update_key(cipher);
    return type == CONTENT_ALERT ? -ECONNRESET : -EBADMSG;
}
