/* What a build is known by from one connection to the next. */
#ifndef WIRE_BUILD_DIGEST_H
#define WIRE_BUILD_DIGEST_H

#include "wire/crypto.h"
#include "wire/protocol.h"

struct build_digest {
    char text[2 * CRYPTO_DIGEST_SIZE + 1]; /* SHA-256; empty if its outcome may change by itself */
};

/* `circumstances` stands for the server's compiler and devices. `inputs` has the digest of each of
 * the build's inputs. */
struct build_digest build_digest_of(const Wire__Build *build, uint64_t circumstances,
                                    const struct build_digest *inputs);

#endif
