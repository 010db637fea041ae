/*
 * TLS 1.3 records (RFC 8446, section 5), for a connection whose handshake
 * OpenSSL has done. An SSL object cannot move to another process, serve two threads, or decrypt
 * into the caller's memory; this can.
 */
#ifndef WIRE_RECORD_H
#define WIRE_RECORD_H

#include "wire/aead.h"

#include <sys/types.h>

#define RECORD_SECRET_SIZE 32
#define RECORD_HEADER_SIZE 5
#define RECORD_CONTENT_LIMIT 16384

/* The most that record_seal adds to its content: a key update and the record's own wrapping. */
#define RECORD_OVERHEAD 49

enum record_suite {
    RECORD_AES_128_GCM = 0x1301,
    RECORD_CHACHA20_POLY1305 = 0x1303
};

/* The application traffic secrets, before any cipher has used them. */
struct record_secrets {
    enum record_suite suite;
    uint8_t send[RECORD_SECRET_SIZE];
    uint8_t receive[RECORD_SECRET_SIZE];
    uint32_t sent_early; /* records */
};

/* One direction of a connection. */
struct record_cipher {
    struct aead *aead;
    enum record_suite suite;
    bool sealing;
    uint8_t secret[RECORD_SECRET_SIZE];
    uint8_t iv[AEAD_NONCE_SIZE];
    uint64_t sequence;
    uint64_t records_per_key;
};

/* Returns 0 or a negative errno. Call record_cipher_destroy either way. */
int record_cipher_init(struct record_cipher *cipher, const struct record_secrets *secrets,
                       bool sealing);

/* Accepts a zeroed cipher. */
void record_cipher_destroy(struct record_cipher *cipher);

/* Encrypts at most RECORD_CONTENT_LIMIT bytes. Returns how many it wrote to `sealed`, or -EIO. */
ssize_t record_seal(struct record_cipher *cipher, const void *content, size_t size,
                    uint8_t *sealed);

/* The same before there is a cipher. One that is made from `secrets` later goes on from here. */
ssize_t record_seal_early(struct record_secrets *secrets, const void *content, size_t size,
                          uint8_t *sealed);

/* Returns the size of the whole record that has this header, or -EBADMSG. */
ssize_t record_size(const uint8_t header[RECORD_HEADER_SIZE]);

/* The room that record_open needs for a record of this size. */
size_t record_content_bound(size_t size);

/* Decrypts a whole record. Returns the size of its content, which is 0 for a key update;
 * -ECONNRESET for an alert; or -EBADMSG, after which `content` holds rubbish. */
ssize_t record_open(struct record_cipher *cipher, const uint8_t *sealed, size_t size,
                    uint8_t *content);

#endif
