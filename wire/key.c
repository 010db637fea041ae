#include "wire/key.h"

#include "common/array.h"
#include "common/file.h"
#include "common/text.h"
#include "wire/crypto.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

/* A line is this word, the secret in hexadecimal, and a name. */
#define FORMAT_PREFIX "eoffload-key-"
#define FORMAT_WORD FORMAT_PREFIX "1"

#define KEY_FILE_LIMIT MIB
#define BLANKS " \t"

/* Names go into logs and metrics. */
static void set_name(struct key *key, const char *name)
{
    snprintf(key->name, sizeof key->name, "%s", name);
    text_make_printable(key->name);
}

int key_create_file(const char *path, const char *name, struct error *error)
{
    struct key key;
    if (getentropy(key.secret, sizeof key.secret) < 0)
        return error_set(error, -errno, "cannot get random bytes: %m");
    set_name(&key, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        return error_set(error, -EEXIST, "\"%s\" exists; remove it first to make a new key", path);
    if (fd < 0)
        return error_set(error, -errno, "cannot create key file \"%s\": %m", path);

    char digits[2 * KEY_SECRET_SIZE + 1];
    crypto_to_hex(key.secret, sizeof key.secret, digits);
    bool written = dprintf(fd, FORMAT_WORD " %s %s\n", digits, key.name) > 0 &&
                   fchmod(fd, 0600) == 0 && fsync(fd) == 0;
    explicit_bzero(digits, sizeof digits);
    key_wipe(&key);
    if (written)
        return 0;
    int result = error_set(error, -errno, "cannot write key file \"%s\": %m", path);
    unlink(path);
    return result;
}

/* Returns NULL, or what is wrong, without quoting the line, which may hold a secret. */
static const char *parse_line(char *line, struct key *key)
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

    uint8_t id[KEY_ID_LENGTH / 2];
    if (crypto_derive(key->secret, "eoffload key id", id, sizeof id) < 0)
        return "cannot be used, because OpenSSL did not start";
    crypto_to_hex(id, sizeof id, key->id);
    const char *name = text_trim(rest);
    set_name(key, name[0] ? name : key->id);
    return NULL;
}

static int add_lines(struct key_ring *ring, const char *path, char *text, struct error *error)
{
    char *line;
    for (size_t number = 1; (line = text_next_line(&text)); number++) {
        line = text_trim(line);
        if (!line[0] || line[0] == '#')
            continue;
        if (ARRAY_RESERVE(ring->keys, ring->capacity, ring->count + 1) < 0)
            return error_set(error, -ENOMEM, "out of memory");
        struct key *key = &ring->keys[ring->count];
        const char *fault = parse_line(line, key);
        if (fault)
            return error_set(error, -EINVAL, "line %zu of key file \"%s\" %s", number, path, fault);
        if (!key_ring_find(ring, key->id))
            ring->count++;
    }
    return 0;
}

int key_ring_add_file(struct key_ring *ring, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set(error, -errno, "cannot read key file \"%s\": %m", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, -EINVAL, "key file \"%s\" is not a regular file", path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(error, -EPERM, "key file \"%s\" is %s by others; run chmod 600 %s", path,
                         status.st_mode & (S_IRGRP | S_IROTH) ? "readable" : "accessible", path);

    AUTO_FREE char *text = NULL;
    size_t size = 0;
    int result = file_read(path, KEY_FILE_LIMIT, &text, &size);
    if (result < 0)
        return error_set(error, result, "cannot read key file \"%s\": %s", path, strerror(-result));
    if (text_to_utf8(&text, &size) < 0)
        result = error_set(error, -EINVAL,
                           "key file \"%s\" is not text; make one with eoffload keygen", path);
    else
        result = add_lines(ring, path, text, error);
    explicit_bzero(text, size);
    return result;
}

int key_load(const char *path, struct key *key, struct error *error)
{
    struct key_ring ring = {0};
    int result = key_ring_add_file(&ring, path, error);
    if (result == 0 && ring.count == 0)
        result = error_set(error, -ENOKEY,
                           "key file \"%s\" holds no key; make one with eoffload keygen", path);
    if (result == 0)
        *key = ring.keys[0];
    key_ring_clear(&ring);
    return result;
}

void key_wipe(struct key *key)
{
    explicit_bzero(key, sizeof *key);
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
