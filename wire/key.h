/* Pre-shared keys and their files. Functions return 0 or a negative errno. */
#ifndef WIRE_KEY_H
#define WIRE_KEY_H

#include "common/error.h"

#include <stdint.h>

#define KEY_SECRET_SIZE 32
#define KEY_ID_LENGTH 32
#define KEY_NAME_LENGTH 63

struct key {
    uint8_t secret[KEY_SECRET_SIZE];
    char id[KEY_ID_LENGTH + 1];     /* hexadecimal; public, derived from the secret */
    char name[KEY_NAME_LENGTH + 1]; /* for logs */
};

/* Starts out zeroed. */
struct key_ring {
    struct key *keys;
    size_t count;
    size_t capacity;
};

/* Writes a new key to `path`, mode 0600, and never over an existing file. */
int key_create_file(const char *path, const char *name, struct error *error);

/* Reads the first key of a file, which nobody but its owner may have access to. */
int key_load(const char *path, struct key *key, struct error *error);

void key_wipe(struct key *key);

/* Adds every key of such a file, which may hold none. */
int key_ring_add_file(struct key_ring *ring, const char *path, struct error *error);

/* Returns NULL if there is no such key. */
const struct key *key_ring_find(const struct key_ring *ring, const char *id);

/* Wipes and frees the keys, and leaves the ring empty. */
void key_ring_clear(struct key_ring *ring);

#endif
