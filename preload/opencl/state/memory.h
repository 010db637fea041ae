/* A buffer or an image. */
#ifndef PRELOAD_OPENCL_STATE_MEMORY_H
#define PRELOAD_OPENCL_STATE_MEMORY_H

#include <stdatomic.h>

#include "preload/opencl/api/shape.h"
#include "preload/opencl/state/coherence.h"
#include "preload/opencl/state/object.h"
#include "preload/opencl/state/remote.h"

struct block;
struct context;

/* What launches that could go to a server have done to a root, since one that could not. */
enum last_launch {
    LAST_LAUNCH_NONE,
    LAST_LAUNCH_READ,
    LAST_LAUNCH_WROTE
};

struct memory {
    struct object object;
    struct context *context;
    struct memory *parent; /* of a sub-buffer, or of an image over a buffer */
    struct memory *root;   /* owns the bytes; itself unless this is a view */
    struct shape shape;
    size_t view_row_pitch; /* as the program gave it for an image over a buffer */
    struct remote remote;
    struct memory *stand_in; /* scratch, for detach.c */

    /* Of a root only. */
    struct range host;          /* the addresses that CL_MEM_USE_HOST_PTR lends it, or nothing */
    atomic_bool local_only;     /* we cannot tell how it, or a view of it, is laid out */
    atomic_bool has_destructor; /* it or a view has a destructor callback */
    atomic_bool is_miscalled_input; /* a kernel has written to it where it was declared read-only */
    enum last_launch last_launch;   /* under the scheduler's lock */
    atomic_uint maps;
    atomic_uint
        readers; /* the program's handles and unplaced jobs: who may still want its contents */
    atomic_uint pending; /* uses by jobs that are held or in flight */
    _Atomic uint64_t
        local_queues;     /* the bits of the queues on which the local driver may be using it */
    struct block *stored; /* its bytes in the host store, or NULL for zeros */
    /* Where maps appear that are reads; see mappings.h. */
    char *mapped_bytes;
    struct list mappings;
    atomic_uint mapping_count;

    struct coherence coherence;
};

/* Where its bytes lie in the root. */
static inline struct range memory_range(const struct memory *memory)
{
    return (struct range){memory->shape.offset, memory->shape.offset + memory->shape.size};
}

static inline bool memory_is_lent(const struct memory *root)
{
    return range_size(root->host) > 0;
}

/* Whether anybody could still see the root's contents. */
static inline bool memory_is_wanted(const struct memory *root)
{
    return root->readers > 0 || memory_is_lent(root);
}

#endif
