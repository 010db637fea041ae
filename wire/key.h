/* Pre-shared keys. Whoever holds one in memory wipes it after use. Functions that return an int
 * return 0 or a negative errno. */
#ifndef WIRE_KEY_H
#define WIRE_KEY_H

#include "common/error.h"

#include <stdbool.h>
#include <stdint.h>

#define KEY_SECRET_SIZE 32
#define KEY_ID_LENGTH 32
#define KEY_NAME_LENGTH 63
#define KEY_LINE_SIZE 160

/* Beside the user's settings: the keys from eoffload pair, each named after its server. */
#define KEY_PAIRED_FILE "paired.keys"

struct address;
struct settings;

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

/* Put before a local key or ring, to wipe it when it goes out of scope. */
#define AUTO_WIPE_KEY __attribute__((cleanup(key_wipe)))
#define AUTO_CLEAR_RING __attribute__((cleanup(key_ring_clear)))

/* An empty name becomes the id. */
int key_from_secret(struct key *key, const uint8_t secret[KEY_SECRET_SIZE], const char *name);

/* Writes the line of a key file, with its newline, and returns its length. */
size_t key_format_line(const struct key *key, char line[KEY_LINE_SIZE]);

/* Cuts up a line that is not blank. Returns NULL, or what is wrong, without quoting the line. */
const char *key_parse_line(char *line, struct key *key);

/* Whether `word` is its name or its id, in any letter case. */
bool key_is_called(const struct key *key, const char *word);

/* `server` is HOST:PORT in full. A long one loses its middle. */
void key_name_after_server(char name[KEY_NAME_LENGTH + 1], const char *server);

void key_wipe(struct key *key);

/* The file that eoffload invite and rpcd use unless told otherwise. Malloc'd, or NULL. */
char *key_file_of_server(void);

/* Rewrites a file, or creates it, without the keys whose name or id is `unwanted` and with `added`
 * at its end. Either may be NULL. Comments stay. Returns how many keys went, or a negative errno.
 */
int key_file_change(const char *path, const char *unwanted, const struct key *added,
                    struct error *error);

/* Writes a new key to `path`, mode 0600, and never over an existing file. */
int key_create_file(const char *path, const char *name, struct error *error);

/* A client's key for a server: the one from pairing with it, unless EOFFLOAD_KEY_FILE is set; or
 * else that of its name in the key file; or else that file's first. */
int key_load_for(const struct settings *settings, const struct address *server, struct key *key,
                 struct error *error);

/* Adds every key of such a file, which may hold none. */
int key_ring_add_file(struct key_ring *ring, const char *path, struct error *error);

/* Adds a copy, unless the ring has that key. */
int key_ring_add(struct key_ring *ring, const struct key *key);

/* Both return NULL if there is no such key. The second goes by key_is_called. */
const struct key *key_ring_find(const struct key_ring *ring, const char *id);
const struct key *key_ring_find_named(const struct key_ring *ring, const char *name);

/* Wipes and frees the keys, and leaves the ring empty. */
void key_ring_clear(struct key_ring *ring);

#endif
