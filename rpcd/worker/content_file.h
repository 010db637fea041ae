/*
 * One upload in a key's content cache. The file is only the bytes, and its name says the rest, as
 * RUN-PLACE-FINGERPRINT-SIZE-DIGEST in hexadecimal. It may be deleted or damaged at any time.
 */
#ifndef RPCD_WORKER_CONTENT_FILE_H
#define RPCD_WORKER_CONTENT_FILE_H

#include "wire/crypto.h"

struct content_file {
    uint64_t run;   /* when the session that stored it began */
    uint64_t place; /* among that session's */
    uint64_t fingerprint;
    uint64_t size;
    uint8_t digest[CRYPTO_DIGEST_SIZE]; /* SHA-256 */
};

/* Returns a malloc'd list: the latest run first, and each run's files in order. */
struct content_file *content_file_list(int folder, size_t *count);

/* Fills in the digest. Returns false, and leaves nothing, if the disk has too little room. */
bool content_file_store(int folder, struct content_file *file, const void *bytes);

/* Returns the malloc'd bytes if they still have their digest. If not, it removes the file. */
uint8_t *content_file_load(int folder, const struct content_file *file);

/* Puts off its eviction, which loading does not. */
void content_file_touch(int folder, const struct content_file *file);

void content_file_remove(int folder, const struct content_file *file);

#endif
