/* The authenticated ciphers under TLS records. A message is a begin, transforms, and an end. */
#ifndef WIRE_AEAD_H
#define WIRE_AEAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AEAD_NONCE_SIZE 12
#define AEAD_TAG_SIZE 16

enum aead_kind {
    AEAD_CHACHA20_POLY1305, /* a key of 32 bytes */
    AEAD_AES_128_GCM,       /* of 16 */
    AEAD_FASTEST_AES_128_GCM
};

/* One key, in one direction. */
struct aead;

/* Does now the milliseconds of set-up that the first aead_create would. */
void aead_prepare(void);

/* Returns NULL without memory. */
struct aead *aead_create(enum aead_kind kind, const uint8_t *key, bool sealing);

/* Accepts NULL. */
void aead_free(struct aead *aead);

/* The header is authenticated, but not encrypted. All of these return whether they succeeded. */
bool aead_begin(struct aead *aead, const uint8_t nonce[AEAD_NONCE_SIZE], const uint8_t *header,
                size_t size);
bool aead_transform(struct aead *aead, uint8_t *output, const uint8_t *input, size_t size);
bool aead_end_sealing(struct aead *aead, uint8_t tag[AEAD_TAG_SIZE]);
bool aead_end_opening(struct aead *aead, const uint8_t tag[AEAD_TAG_SIZE]);

#endif
