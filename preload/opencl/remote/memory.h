/* Buffers and images. Their bytes are on the server; here there is only room for maps. */
#ifndef PRELOAD_OPENCL_REMOTE_MEMORY_H
#define PRELOAD_OPENCL_REMOTE_MEMORY_H

#include "preload/opencl/remote/object.h"
#include "wire/protocol.h"

struct _cl_mem {
    struct object object;
    struct shape shape;
    cl_mem parent; /* held */
    bool has_properties;
    uint64_t charged; /* against the server's limit */

    /* Where maps appear: the program's own memory with CL_MEM_USE_HOST_PTR, else ours from the
     * first map on. Only an owner of storage has this. */
    void *host;
    size_t host_row_pitch; /* images */
    size_t host_slice_pitch;
    struct list mappings;
};

/* The shape of what may not be a memory object, or NULL. */
static inline const struct shape *memory_shape(cl_mem memory)
{
    return object_is(memory, OBJECT_MEMORY) ? &memory->shape : NULL;
}

static inline cl_mem memory_root(cl_mem memory)
{
    return CONTAINER_OF(memory->shape.root, struct _cl_mem, shape);
}

/* Waits for the welcome, and stores an object with no shape yet. `parent` may be NULL. */
cl_int memory_create(cl_context context, cl_mem parent, cl_mem *memory);

/* The flags that the server is told of. */
uint64_t memory_kernel_access(cl_mem memory);

/* Whether any device of its context allows an object of its size. */
bool memory_fits(cl_mem memory);

cl_int memory_check_host(cl_mem_flags flags, const void *host);

/* Sends the command that makes the object, as context_announce does, and then its first contents,
 * if `host` is not NULL. */
cl_int memory_announce(cl_mem memory, Wire__Command *command, uint64_t *id, void *host);

/* Where its first byte appears in maps, or NULL if its owner has no host memory yet. */
void *memory_host(cl_mem memory);

#endif
