/*
 * Spares a slow link the blocks that it has carried before. The server keeps a write's bytes in a
 * memo, apart from the buffer, so it does not matter what kernels have done to that since. We keep
 * only a 128-bit hash of each block. A memo starts as zeros, or as what the content cache has.
 */
#ifndef PRELOAD_OPENCL_LINK_MEMO_H
#define PRELOAD_OPENCL_LINK_MEMO_H

#include "common/list.h"
#include "preload/opencl/api/opencl.h"
#include "wire/eoffload.pb-c.h"

#include <stdint.h>

struct box;
struct lane;

struct memos {
    struct list all; /* the least recently used first */
    size_t count;
    size_t hash_count;
    uint64_t bytes;
    uint8_t *piece; /* what is being hashed and sent */
    bool in_doubt;  /* the server has failed a command, which may have been a Keep */
};

struct memo_update {
    uint64_t name; /* 0 if the bytes should simply be sent */
    size_t bytes_sent;
    uint64_t offer; /* the write's fingerprint for the content cache, or 0 */
};

void memos_init(struct memos *memos);
void memos_destroy(struct memos *memos);

/* Brings a memo up to date with the host's `box`, which is to be written to `target`, if that is
 * likely to pay. */
cl_int memo_update(struct lane *lane, const Wire__Place *target, const void *host,
                   const struct box *box, struct memo_update *update);

#endif
