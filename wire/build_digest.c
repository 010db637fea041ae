#include "wire/build_digest.h"

#include <string.h>

static bool tells_the_time(const uint8_t *bytes, size_t size)
{
    static const char *const macros[] = {"__DATE__", "__TIME__", "__TIMESTAMP__"};
    for (size_t i = 0; i < ARRAY_SIZE(macros); i++) {
        if (memmem(bytes, size, macros[i], strlen(macros[i])))
            return true;
    }
    return false;
}

struct build_digest build_digest_of(const Wire__Build *build, uint64_t circumstances,
                                    const struct build_digest *inputs)
{
    struct build_digest digest = {""};
    for (size_t i = 0; i < build->n_inputs; i++) {
        if (!inputs[i].text[0])
            return digest;
    }
    /* Names hold for one connection. */
    Wire__Build nameless = *build;
    nameless.id = circumstances;
    nameless.context = build->n_inputs;
    nameless.n_inputs = 0;
    size_t size = wire__build__get_packed_size(&nameless);
    AUTO_FREE uint8_t *packed = malloc(size + 1);
    if (!packed || tells_the_time(packed, wire__build__pack(&nameless, packed)))
        return digest;

    struct crypto_hasher *hasher = crypto_hasher_create();
    crypto_hasher_add(hasher, packed, size);
    for (size_t i = 0; i < build->n_inputs; i++)
        crypto_hasher_add(hasher, inputs[i].text, sizeof inputs[i].text);
    uint8_t bytes[CRYPTO_DIGEST_SIZE];
    if (crypto_hasher_end(hasher, bytes))
        crypto_to_hex(bytes, sizeof bytes, digest.text);
    return digest;
}
