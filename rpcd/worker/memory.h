/* Buffers and images: making them within the limit, and what state their bytes are in. */
#ifndef RPCD_WORKER_MEMORY_H
#define RPCD_WORKER_MEMORY_H

#include "rpcd/worker/context.h"

struct memory {
    struct object object;
    struct session *session;
    struct context *context;
    cl_mem handle;
    cl_mem_flags flags;
    size_t size;       /* in bytes, tightly packed */
    size_t offset;     /* of a sub-buffer in its parent */
    size_t pixel_size; /* 0 for a buffer */
    cl_image_format format;
    bool is_buffer_image;   /* a row of pixels that are its parent's bytes */
    size_t bounds[3];       /* of an image, as OpenCL counts origins */
    struct memory *parent;  /* retained; NULL if it has bytes of its own */
    struct memory *storage; /* the one that has the bytes: itself or an ancestor */

    /* Of the storage: */
    bool blank;   /* it still holds what the driver found there, and is zeroed when first used */
    bool spoiled; /* a command that should have written to it failed */
};

cl_int memory_create_buffer(struct session *session, const Wire__CreateBuffer *request);
cl_int memory_create_sub_buffer(struct session *session, const Wire__CreateSubBuffer *request);
cl_int memory_create_image(struct session *session, const Wire__CreateImage *request);

/* Before a command on `queue` uses the memory. It need not be sound if it `replaces` all of its
 * storage. */
cl_int memory_prepare(struct session *session, struct queue *queue, struct memory *memory,
                      bool replaces);

/* Fails if it is spoiled. */
cl_int memory_check(struct session *session, const struct memory *memory);

/* After a command has replaced all of the storage. */
void memory_mend(struct memory *memory);

/* After the current command has failed. An unknown id may be that of a lost alias, of any memory.
 */
void memory_spoil(struct session *session, uint64_t id);
void memory_spoil_all(struct session *session);

#endif
