/* OpenSSL, set up so that it is at home in someone else's process. */
#ifndef WIRE_CRYPTO_H
#define WIRE_CRYPTO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CRYPTO_DIGEST_SIZE 32

/* Call before any other use of OpenSSL; any number of times, from any thread. */
bool crypto_init(void);

/* HKDF-Expand-Label (RFC 8446, section 7.1) with SHA-256 and no context, for at most one digest of
 * output. Returns 0 or -EIO. */
int crypto_derive(const uint8_t secret[CRYPTO_DIGEST_SIZE], const char *label, uint8_t *output,
                  size_t size);

/* SHA-256. A hasher may be NULL, for lack of memory; the end then fails. That frees it. */
struct crypto_hasher;
struct crypto_hasher *crypto_hasher_create(void);
void crypto_hasher_add(struct crypto_hasher *hasher, const void *bytes, size_t size);
bool crypto_hasher_end(struct crypto_hasher *hasher, uint8_t digest[CRYPTO_DIGEST_SIZE]);

/* Writes 2 * `size` digits and a NUL. */
void crypto_to_hex(const uint8_t *bytes, size_t size, char *text);

/* Whether `text` is exactly `size` bytes in hexadecimal. */
bool crypto_from_hex(const char *text, uint8_t *bytes, size_t size);

#endif
