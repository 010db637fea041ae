/* Buffers and images. Their bytes are on the server, and their checkpoint in the host store. */
#ifndef PRELOAD_OPENCL_ICD_MEMORY_H
#define PRELOAD_OPENCL_ICD_MEMORY_H

#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/mappings.h"
#include "preload/opencl/icd/handle.h"
#include "preload/opencl/state/memory.h"

struct _cl_mem {
    struct handle handle;
    cl_mem parent; /* held */
    bool has_properties;
    uint64_t charged; /* against the server's limit */

    /* Of a root with CL_MEM_USE_HOST_PTR: where its maps appear. */
    char *host;
    struct pitches host_pitches;

    struct memory engine;
};

/* The shape of what may not be a memory object, or NULL. */
static inline const struct shape *icd_memory_shape(cl_mem memory)
{
    return handle_is(memory, HANDLE_MEMORY) ? &memory->engine.shape : NULL;
}

static inline cl_mem icd_memory_root(cl_mem memory)
{
    return memory->engine.root->object.handle;
}

/* How an image lies in its maps. */
static inline struct pitches icd_memory_pitches(cl_mem image)
{
    return mappings_pitches(&image->engine.shape, icd_memory_root(image)->host_pitches);
}

/* Stores an object with no shape yet, or NULL. `parent` may be NULL. */
cl_int icd_memory_create(cl_context context, cl_mem parent, cl_mem *memory);

/* Whether any device of its context allows an object of its size. */
bool icd_memory_fits(cl_mem memory);

cl_int icd_memory_check_host(cl_mem_flags flags, const void *host);

/* Ends the creation of a root, and gives it its first contents unless `host` is NULL. */
cl_int icd_memory_fill(cl_mem root, void *host, struct pitches pitches);

#endif
