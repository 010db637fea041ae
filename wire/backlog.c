#include "wire/backlog.h"

#include "common/macros.h"

#include <errno.h>
#include <string.h>

struct backlog_block {
    struct backlog_block *next;
    size_t start;
    size_t end;
    char bytes[512 * KIB];
};

struct iovec backlog_reserve(struct backlog *backlog)
{
    struct backlog_block *last = backlog->last;
    if (!last || last->end == sizeof last->bytes) {
        struct backlog_block *block = malloc(sizeof *block);
        if (!block)
            return (struct iovec){0};
        block->next = NULL;
        block->start = block->end = 0;
        *(last ? &last->next : &backlog->first) = block;
        last = backlog->last = block;
    }
    return (struct iovec){last->bytes + last->end, sizeof last->bytes - last->end};
}

void backlog_commit(struct backlog *backlog, size_t size)
{
    backlog->last->end += size;
    backlog->size += size;
}

int backlog_add(struct backlog *backlog, const void *data, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        struct iovec room = backlog_reserve(backlog);
        if (!room.iov_base)
            return -ENOMEM;
        part = MIN(room.iov_len, size - done);
        memcpy(room.iov_base, (const char *)data + done, part);
        backlog_commit(backlog, part);
    }
    return 0;
}

struct iovec backlog_front(const struct backlog *backlog)
{
    struct backlog_block *first = backlog->first;
    return (struct iovec){first->bytes + first->start, first->end - first->start};
}

void backlog_drop(struct backlog *backlog, size_t size)
{
    struct backlog_block *first = backlog->first;
    first->start += size;
    backlog->size -= size;
    if (first->start < first->end)
        return;
    backlog->first = first->next;
    if (!backlog->first)
        backlog->last = NULL;
    free(first);
}

size_t backlog_take(struct backlog *backlog, void *data, size_t size)
{
    size = MIN(size, backlog->size);
    for (size_t done = 0, part; done < size; done += part) {
        struct iovec front = backlog_front(backlog);
        part = MIN(front.iov_len, size - done);
        memcpy((char *)data + done, front.iov_base, part);
        backlog_drop(backlog, part);
    }
    return size;
}

void backlog_destroy(struct backlog *backlog)
{
    while (backlog->first)
        backlog_drop(backlog, backlog_front(backlog).iov_len);
}
