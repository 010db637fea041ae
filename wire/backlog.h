/* A socket's buffer, continued in our own memory: a queue of many megabytes, which never moves
 * what it holds. Starts out zeroed. */
#ifndef WIRE_BACKLOG_H
#define WIRE_BACKLOG_H

#include <stddef.h>
#include <sys/uio.h>

struct backlog {
    struct backlog_block *first;
    struct backlog_block *last;
    size_t size;
};

/* Returns some room at the end; its base is NULL without memory. */
struct iovec backlog_reserve(struct backlog *backlog);

/* Adds the first `size` bytes of the reserved room. */
void backlog_commit(struct backlog *backlog, size_t size);

/* Returns 0 or -ENOMEM, after which only some of the bytes are there. */
int backlog_add(struct backlog *backlog, const void *data, size_t size);

/* Returns some of the first bytes of a backlog that is not empty. */
struct iovec backlog_front(const struct backlog *backlog);

/* Drops at most what backlog_front gave. */
void backlog_drop(struct backlog *backlog, size_t size);

/* Moves up to `size` bytes out, and returns how many. */
size_t backlog_take(struct backlog *backlog, void *data, size_t size);

void backlog_destroy(struct backlog *backlog);

#endif
