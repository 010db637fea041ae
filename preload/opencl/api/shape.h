/* What a memory object is, apart from its contents. */
#ifndef PRELOAD_OPENCL_API_SHAPE_H
#define PRELOAD_OPENCL_API_SHAPE_H

#include "preload/opencl/api/opencl.h"

#include <stdbool.h>

#define SHAPE_KERNEL_ACCESS \
    ((cl_mem_flags)(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY))

struct shape {
    cl_mem_object_type type;
    cl_mem_flags flags;       /* with what a view inherits, and with one kernel-access flag set */
    size_t size;              /* for an image with storage of its own: as if tightly packed */
    const struct shape *root; /* the owner of the bytes; itself unless this is a view */
    size_t offset;            /* within the root */

    /* Images only. */
    cl_image_format format;
    size_t element_size;
    size_t bounds[3]; /* the limits of origin + region: 1 where unused; layers come last */
    size_t row_pitch; /* the parent buffer's where there is one, else tight */
};

/*
 * Each fills `shape`, which must not move afterwards, or returns the specification's error. They
 * check all that does not depend on the device or on the host pointer. `parent` must outlive
 * `shape`; for an image it is the shape of the description's buffer, or NULL.
 */
cl_int shape_init_buffer(struct shape *shape, cl_mem_flags flags, size_t size);
cl_int shape_init_sub_buffer(struct shape *shape, const struct shape *parent, cl_mem_flags flags,
                             const cl_buffer_region *region);
cl_int shape_init_image(struct shape *shape, const struct shape *parent, cl_mem_flags flags,
                        const cl_image_format *format, const cl_image_desc *description);

/* An image's type and sizes, with 0 for those that its type lacks. */
cl_image_desc shape_describe_image(const struct shape *shape);

/* Whether an image of this type can lie in another object. Programs leave the description's
 * `buffer` unset for the other types. */
static inline bool shape_can_be_view(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_BUFFER || type == CL_MEM_OBJECT_IMAGE2D;
}

static inline bool shape_is_image(const struct shape *shape)
{
    return shape->type != CL_MEM_OBJECT_BUFFER;
}

#endif
