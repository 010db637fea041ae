/*
 * AES-128-GCM in 512-bit vectors, from Intel's multi-buffer library, which is five times as fast as
 * OpenSSL 3.0 on processors that have them. wire/aead.h explains the steps.
 */
#ifndef WIRE_WIDE_GCM_H
#define WIRE_WIDE_GCM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wide_gcm;

/* All of these exist only if HAVE_IPSEC_MB, and the others work only if this one says so. */
bool wide_gcm_is_available(void);

/* Returns NULL without memory. */
struct wide_gcm *wide_gcm_create(const uint8_t *key, bool sealing);

/* Accepts NULL. */
void wide_gcm_free(struct wide_gcm *gcm);

void wide_gcm_begin(struct wide_gcm *gcm, const uint8_t *nonce, const uint8_t *header, size_t size);
void wide_gcm_transform(struct wide_gcm *gcm, uint8_t *output, const uint8_t *input, size_t size);
void wide_gcm_end(struct wide_gcm *gcm, uint8_t *tag, size_t size);

#endif
