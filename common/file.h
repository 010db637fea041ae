/* Whole files. Functions return 0 or a negative errno. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include "common/error.h"

#include <stddef.h>
#include <sys/types.h>

/* Reads a file or pipe into malloc'd memory with a NUL after it. -EFBIG beyond `limit` bytes.
 * `size` may be NULL. */
int file_read(const char *path, size_t limit, char **data, size_t *size);

/* The same for a user's text, which becomes UTF-8 as by text_to_utf8. Free `*text` either way. */
int file_read_text(const char *path, size_t limit, char **text, struct error *error);

/* Writes everything, and raises neither SIGPIPE nor SIGXFSZ. */
int file_write_all(int fd, const void *data, size_t size);

/* Replaces `path` whole or not at all, durably. `mode` is subject to the umask. */
int file_write_atomic(const char *path, const void *data, size_t size, mode_t mode);

/* Appends in one write, so lines from several processes do not interleave. */
int file_append(const char *path, const void *data, size_t size);

/* Like mkdir -p. */
int file_make_directories(const char *path, mode_t mode);

enum user_directory {
    USER_CONFIG,
    USER_STATE,
    USER_CACHE
};

/* Returns the malloc'd path of `name` in our folder under the XDG directory, or NULL where the user
 * has no home. Creates nothing. */
char *file_user_path(enum user_directory directory, const char *name);

#endif
