#include "wire/key.h"

#include "common/text.h"
#include "wire/crypto.h"

#include <errno.h>
#include <string.h>

/* A line is this word, the secret in hexadecimal, and a name. */
#define FORMAT_PREFIX "eoffload-key-"
#define FORMAT_WORD FORMAT_PREFIX "1"

#define BLANKS " \t"

/* Names go into logs and metrics. */
static void set_name(struct key *key, const char *name)
{
    snprintf(key->name, sizeof key->name, "%s", name);
    text_make_printable(key->name);
}

int key_from_secret(struct key *key, const uint8_t secret[KEY_SECRET_SIZE], const char *name)
{
    uint8_t id[KEY_ID_LENGTH / 2];
    memmove(key->secret, secret, sizeof key->secret);
    int result = crypto_derive(key->secret, "eoffload key id", id, sizeof id);
    if (result < 0)
        return result;
    crypto_to_hex(id, sizeof id, key->id);
    set_name(key, name[0] ? name : key->id);
    return 0;
}

size_t key_format_line(const struct key *key, char line[KEY_LINE_SIZE])
{
    char *end = stpcpy(line, FORMAT_WORD " ");
    crypto_to_hex(key->secret, sizeof key->secret, end);
    end += 2 * sizeof key->secret;
    return (size_t)(end - line) + (size_t)snprintf(end, KEY_NAME_LENGTH + 3, " %s\n", key->name);
}

const char *key_parse_line(char *line, struct key *key)
{
    char *rest = NULL;
    const char *word = strtok_r(line, BLANKS, &rest);
    if (strncasecmp(word, FORMAT_PREFIX, strlen(FORMAT_PREFIX)) != 0)
        return "is not a key; make one with eoffload keygen";
    if (strcasecmp(word, FORMAT_WORD) != 0)
        return "is a key of a later format; upgrade eoffload";
    const char *digits = strtok_r(NULL, BLANKS, &rest);
    if (!digits || !crypto_from_hex(digits, key->secret, sizeof key->secret))
        return "is a damaged key: it needs 64 hexadecimal digits";
    if (key_from_secret(key, key->secret, text_trim(rest)) < 0)
        return "cannot be used, because OpenSSL did not start";
    return NULL;
}

bool key_is_called(const struct key *key, const char *word)
{
    return strcasecmp(key->name, word) == 0 || strcasecmp(key->id, word) == 0;
}

void key_name_after_server(char name[KEY_NAME_LENGTH + 1], const char *server)
{
    size_t length = strlen(server);
    if (length > KEY_NAME_LENGTH)
        snprintf(name, KEY_NAME_LENGTH + 1, "%.31s*%s", server, server + length - 31);
    else
        memcpy(name, server, length + 1);
}

void key_wipe(struct key *key)
{
    explicit_bzero(key, sizeof *key);
}

/* Not realloc, which would leave the keys behind in freed memory. */
static int grow(struct key_ring *ring)
{
    struct key_ring grown = {.count = ring->count, .capacity = MAX(2 * ring->capacity, 4)};
    grown.keys = calloc(grown.capacity, sizeof *grown.keys);
    if (!grown.keys)
        return -ENOMEM;
    if (ring->keys)
        memcpy(grown.keys, ring->keys, ring->count * sizeof *ring->keys);
    key_ring_clear(ring);
    *ring = grown;
    return 0;
}

int key_ring_add(struct key_ring *ring, const struct key *key)
{
    if (key_ring_find(ring, key->id))
        return 0;
    if (ring->count == ring->capacity && grow(ring) < 0)
        return -ENOMEM;
    ring->keys[ring->count++] = *key;
    return 0;
}

const struct key *key_ring_find_named(const struct key_ring *ring, const char *name)
{
    for (size_t i = 0; i < ring->count; i++) {
        if (key_is_called(&ring->keys[i], name))
            return &ring->keys[i];
    }
    return NULL;
}

const struct key *key_ring_find(const struct key_ring *ring, const char *id)
{
    for (size_t i = 0; i < ring->count; i++) {
        if (strcmp(ring->keys[i].id, id) == 0)
            return &ring->keys[i];
    }
    return NULL;
}

void key_ring_clear(struct key_ring *ring)
{
    if (ring->keys)
        explicit_bzero(ring->keys, ring->capacity * sizeof *ring->keys);
    free(ring->keys);
    *ring = (struct key_ring){0};
}
