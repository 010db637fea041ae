/*
 * AES-128-GCM from Intel's multi-buffer library, for x86-64 before OpenSSL 3.1, which is as fast.
 * wire/aead.h explains the steps.
 */
#ifndef WIRE_INTEL_GCM_H
#define WIRE_INTEL_GCM_H

#include <openssl/opensslv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) && __has_include(<intel-ipsec-mb.h>) && !OPENSSL_VERSION_PREREQ(3, 1)
#define HAVE_INTEL_GCM 1
#else
#define HAVE_INTEL_GCM 0
#endif

struct intel_gcm;

/* All of these exist only if HAVE_INTEL_GCM, and the others work only if this one says so. The
 * first call takes a millisecond or two. */
bool intel_gcm_is_available(void);

/* Returns NULL without memory. */
struct intel_gcm *intel_gcm_create(const uint8_t *key, bool sealing);

/* Accepts NULL. */
void intel_gcm_free(struct intel_gcm *gcm);

void intel_gcm_begin(struct intel_gcm *gcm, const uint8_t *nonce, const uint8_t *header,
                     size_t size);
void intel_gcm_transform(struct intel_gcm *gcm, uint8_t *output, const uint8_t *input, size_t size);
void intel_gcm_end(struct intel_gcm *gcm, uint8_t *tag, size_t size);

#endif
