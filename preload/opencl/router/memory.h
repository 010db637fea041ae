/* The program's buffers and images. */
#ifndef PRELOAD_OPENCL_ROUTER_MEMORY_H
#define PRELOAD_OPENCL_ROUTER_MEMORY_H

#include "preload/opencl/router/coherence.h"
#include "preload/opencl/router/context.h"

struct memory {
    struct record record;
    struct context *context;
    struct memory *parent; /* of a sub-buffer, or of an image over a buffer */
    struct memory *root;   /* owns the bytes; itself unless this is a view */
    struct shape shape;
    cl_image_desc description;
    struct twin twin;

    /* Of a root only. */
    struct range host;          /* the addresses that CL_MEM_USE_HOST_PTR lends it, or nothing */
    atomic_bool local_only;     /* we cannot tell how it, or a view of it, is laid out */
    atomic_bool has_destructor; /* it or a view has a destructor callback */
    atomic_bool is_miscalled_input; /* a kernel has written to it where it was declared read-only */
    atomic_uint maps;
    atomic_uint
        readers; /* the program's handles and unplaced jobs: who may still want its contents */
    struct coherence coherence;
};

extern const struct record_class memory_class;

void memory_intercept(cl_icd_dispatch *table);

/* Returns a new reference, or NULL. */
static inline struct memory *memory_find(cl_mem handle)
{
    return record_find(&memory_class, handle);
}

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
