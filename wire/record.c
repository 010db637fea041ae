#include "wire/record.h"

#include "wire/crypto.h"

#include <errno.h>
#include <string.h>

#define CIPHERTEXT_LIMIT (RECORD_CONTENT_LIMIT + 1 + AEAD_TAG_SIZE)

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
    struct aead *aead = NULL;
    if (crypto_derive(cipher->secret, "key", key, aes ? 16 : 32) == 0 &&
        crypto_derive(cipher->secret, "iv", cipher->iv, sizeof cipher->iv) == 0)
        aead = aead_create(aes ? AEAD_FASTEST_AES_128_GCM : AEAD_CHACHA20_POLY1305, key,
                           cipher->sealing);
    explicit_bzero(key, sizeof key);
    if (!aead)
        return -EIO;
    aead_free(cipher->aead);
    cipher->aead = aead;
    cipher->sequence = 0;
    return 0;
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
        .suite = secrets->suite,
        .sealing = sealing,
        .records_per_key = RECORDS_PER_KEY,
    };
    memcpy(cipher->secret, sealing ? secrets->send : secrets->receive, RECORD_SECRET_SIZE);
    int result = install_key(cipher);
    cipher->sequence = sealing ? secrets->sent_early : 0;
    return result;
}

void record_cipher_destroy(struct record_cipher *cipher)
{
    aead_free(cipher->aead);
    explicit_bzero(cipher, sizeof *cipher);
}

static bool begin_record(struct record_cipher *cipher, const uint8_t *header)
{
    uint8_t nonce[sizeof cipher->iv];
    memcpy(nonce, cipher->iv, sizeof nonce);
    for (size_t i = 0; i < sizeof cipher->sequence; i++)
        nonce[sizeof nonce - 1 - i] ^= (uint8_t)(cipher->sequence >> (8 * i));
    cipher->sequence++;
    return aead_begin(cipher->aead, nonce, header, RECORD_HEADER_SIZE);
}

static ssize_t seal(struct record_cipher *cipher, uint8_t type, const uint8_t *content, size_t size,
                    uint8_t *sealed)
{
    size_t length = size + 1 + AEAD_TAG_SIZE;
    const uint8_t header[] = {CONTENT_DATA, 3, 3, (uint8_t)(length >> 8), (uint8_t)length};
    memcpy(sealed, header, sizeof header);
    uint8_t *body = sealed + sizeof header;
    if (!begin_record(cipher, header) || !aead_transform(cipher->aead, body, content, size) ||
        !aead_transform(cipher->aead, body + size, &type, 1) ||
        !aead_end_sealing(cipher->aead, body + size + 1))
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

ssize_t record_seal_early(struct record_secrets *secrets, const void *content, size_t size,
                          uint8_t *sealed)
{
    struct record_cipher cipher;
    ssize_t result = record_cipher_init(&cipher, secrets, true);
    if (result == 0)
        result = secrets->sent_early++ < RECORDS_PER_KEY
                     ? seal(&cipher, CONTENT_DATA, content, size, sealed)
                     : -EIO;
    record_cipher_destroy(&cipher);
    return result;
}

ssize_t record_size(const uint8_t header[RECORD_HEADER_SIZE])
{
    ssize_t length = header[3] << 8 | header[4];
    if (header[0] != CONTENT_DATA || length <= AEAD_TAG_SIZE || length > CIPHERTEXT_LIMIT)
        return -EBADMSG;
    return RECORD_HEADER_SIZE + length;
}

size_t record_content_bound(size_t size)
{
    return size - RECORD_HEADER_SIZE - 1 - AEAD_TAG_SIZE;
}

ssize_t record_open(struct record_cipher *cipher, const uint8_t *sealed, size_t size,
                    uint8_t *content)
{
    const uint8_t *body = sealed + RECORD_HEADER_SIZE;
    size_t length = record_content_bound(size);
    uint8_t type = 0;
    if (!begin_record(cipher, sealed) || !aead_transform(cipher->aead, content, body, length) ||
        !aead_transform(cipher->aead, &type, body + length, 1) ||
        !aead_end_opening(cipher->aead, body + length + 1))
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
