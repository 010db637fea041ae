/* Whole files. Functions return 0 or a negative errno. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Reads a file or pipe into malloc'd memory with a NUL after it. -EFBIG beyond `limit` bytes.
 * `size` may be NULL. */
int file_read(const char *path, size_t limit, char **data, size_t *size);

/* The same for a user's text, as text_accept_file leaves it. Free `*text` either way. */
int file_read_text(const char *path, size_t limit, char **text, struct error *error);

/* Writes everything, and raises neither SIGPIPE nor SIGXFSZ. */
int file_write_all(int fd, const void *data, size_t size);

/* Replaces the file that `path` leads to, whole or not at all, durably. `mode` is cut by the umask
 * and by the old file's. A device, a pipe, and standard output or error are only written to. */
int file_write_atomic(const char *path, const void *data, size_t size, mode_t mode);

/* Appends in one write, so lines from several processes do not interleave. */
int file_append(const char *path, const void *data, size_t size);

/* Like mkdir -p. */
int file_make_directories(const char *path, mode_t mode);

/* Whether both lead to one regular file. */
bool file_is_same(const char *a, const char *b);

/* Returns a malloc'd path that still holds after a change of folder, or NULL. Accepts NULL. */
char *file_absolute_path(const char *path);

/* $TMPDIR, or /tmp. */
const char *file_temporary_folder(void);

enum user_directory {
    USER_CONFIG,
    USER_STATE,
    USER_CACHE
};

/* Returns the malloc'd path of `name` in our folder under the XDG directory, or NULL where the user
 * has no home. Creates nothing. */
char *file_user_path(enum user_directory directory, const char *name);

#endif
