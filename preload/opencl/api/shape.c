#include "preload/opencl/api/shape.h"

#define HOST_ACCESS \
    ((cl_mem_flags)(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
#define HOST_POINTER \
    ((cl_mem_flags)(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR))

static bool several(cl_mem_flags flags)
{
    return flags & (flags - 1);
}

static bool flags_valid(cl_mem_flags flags)
{
    if (flags & ~(SHAPE_KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_KERNEL_READ_AND_WRITE))
        return false;
    if (several(flags & SHAPE_KERNEL_ACCESS) || several(flags & HOST_ACCESS))
        return false;
    return !(flags & CL_MEM_USE_HOST_PTR) || !several(flags & HOST_POINTER);
}

static cl_int init_owner(struct shape *shape, cl_mem_object_type type, cl_mem_flags flags)
{
    if (!flags_valid(flags))
        return CL_INVALID_VALUE;
    if (!(flags & SHAPE_KERNEL_ACCESS))
        flags |= CL_MEM_READ_WRITE;
    *shape = (struct shape){.type = type, .flags = flags, .root = shape};
    return CL_SUCCESS;
}

/* A view may narrow its parent's access, but not widen it. */
static cl_int init_view(struct shape *shape, cl_mem_object_type type, cl_mem_flags flags,
                        const struct shape *parent)
{
    if (!flags_valid(flags) || (flags & HOST_POINTER))
        return CL_INVALID_VALUE;

    cl_mem_flags parent_kernel = parent->flags & SHAPE_KERNEL_ACCESS;
    if (!(flags & SHAPE_KERNEL_ACCESS))
        flags |= parent_kernel;
    else if (parent_kernel != CL_MEM_READ_WRITE && !(flags & parent_kernel))
        return CL_INVALID_VALUE;

    cl_mem_flags parent_host = parent->flags & HOST_ACCESS;
    if (!(flags & HOST_ACCESS))
        flags |= parent_host;
    else if (parent_host && !(flags & (parent_host | CL_MEM_HOST_NO_ACCESS)))
        return CL_INVALID_VALUE;

    *shape = (struct shape){.type = type,
                            .flags = flags | (parent->flags & HOST_POINTER),
                            .root = parent->root,
                            .offset = parent->offset};
    return CL_SUCCESS;
}

cl_int shape_init_buffer(struct shape *shape, cl_mem_flags flags, size_t size)
{
    if (size == 0)
        return CL_INVALID_BUFFER_SIZE;
    cl_int status = init_owner(shape, CL_MEM_OBJECT_BUFFER, flags);
    shape->size = size;
    return status;
}

cl_int shape_init_sub_buffer(struct shape *shape, const struct shape *parent, cl_mem_flags flags,
                             const cl_buffer_region *region)
{
    if (shape_is_image(parent) || parent->root != parent)
        return CL_INVALID_MEM_OBJECT;
    if (!region)
        return CL_INVALID_VALUE;
    if (region->size == 0)
        return CL_INVALID_BUFFER_SIZE;
    if (region->size > parent->size || region->origin > parent->size - region->size)
        return CL_INVALID_VALUE;
    cl_int status = init_view(shape, CL_MEM_OBJECT_BUFFER, flags, parent);
    shape->size = region->size;
    shape->offset = region->origin;
    return status;
}

static size_t channel_count(cl_channel_order order)
{
    switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
        return 2;
    case CL_RGx:
    case CL_RGB:
    case CL_sRGB:
        return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBA:
    case CL_sBGRA:
    case CL_sRGBx:
        return 4;
    default:
        return 0;
    }
}

/* Returns 0 for what is not a format. */
static size_t element_size(const cl_image_format *format)
{
    cl_channel_order order = format->image_channel_order;
    bool packed_order = order == CL_RGB || order == CL_RGBx;
    size_t channels = packed_order ? 0 : channel_count(order);
    switch (format->image_channel_data_type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return channels;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2 * channels;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4 * channels;
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
        return packed_order ? 2 : 0;
    case CL_UNORM_INT_101010:
        return packed_order ? 4 : 0;
    case CL_UNORM_INT_101010_2:
        return order == CL_RGBA ? 4 : 0;
    default:
        return 0;
    }
}

static cl_int find_bounds(const cl_image_desc *description, size_t bounds[3])
{
    bounds[0] = description->image_width;
    bounds[1] = bounds[2] = 1;
    switch (description->image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        break;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        bounds[1] = description->image_array_size;
        break;
    case CL_MEM_OBJECT_IMAGE2D:
        bounds[1] = description->image_height;
        break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        bounds[1] = description->image_height;
        bounds[2] = description->image_array_size;
        break;
    case CL_MEM_OBJECT_IMAGE3D:
        bounds[1] = description->image_height;
        bounds[2] = description->image_depth;
        break;
    default:
        return CL_INVALID_IMAGE_DESCRIPTOR;
    }
    return bounds[0] && bounds[1] && bounds[2] ? CL_SUCCESS : CL_INVALID_IMAGE_SIZE;
}

/* Lays an image, whose tight size is known, over its parent's bytes. */
static cl_int fit_to_parent(struct shape *shape, const struct shape *parent, size_t row_pitch)
{
    if (shape_is_image(parent)) {
        if (shape->type != CL_MEM_OBJECT_IMAGE2D || parent->type != CL_MEM_OBJECT_IMAGE2D ||
            memcmp(shape->bounds, parent->bounds, sizeof shape->bounds) != 0)
            return CL_INVALID_IMAGE_DESCRIPTOR;
        if (shape->element_size != parent->element_size)
            return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
        shape->row_pitch = parent->row_pitch;
        shape->size = parent->size;
        return CL_SUCCESS;
    }
    if (shape->type == CL_MEM_OBJECT_IMAGE2D && row_pitch) {
        if (row_pitch < shape->row_pitch || row_pitch % shape->element_size ||
            __builtin_mul_overflow(row_pitch, shape->bounds[1], &shape->size))
            return CL_INVALID_IMAGE_DESCRIPTOR;
        shape->row_pitch = row_pitch;
    } else if (shape->type != CL_MEM_OBJECT_IMAGE2D &&
               shape->type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        return CL_INVALID_IMAGE_DESCRIPTOR;
    }
    return shape->size <= parent->size ? CL_SUCCESS : CL_INVALID_IMAGE_DESCRIPTOR;
}

cl_int shape_init_image(struct shape *shape, const struct shape *parent, cl_mem_flags flags,
                        const cl_image_format *format, const cl_image_desc *description)
{
    if (!format || element_size(format) == 0)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    if (!description || description->num_mip_levels || description->num_samples)
        return CL_INVALID_IMAGE_DESCRIPTOR;

    cl_mem_object_type type = description->image_type;
    cl_int status = parent ? init_view(shape, type, flags, parent) : init_owner(shape, type, flags);
    if (status == CL_SUCCESS)
        status = find_bounds(description, shape->bounds);
    if (status != CL_SUCCESS)
        return status;

    shape->format = *format;
    shape->element_size = element_size(format);
    if (__builtin_mul_overflow(shape->bounds[0], shape->element_size, &shape->row_pitch) ||
        __builtin_mul_overflow(shape->row_pitch, shape->bounds[1], &shape->size) ||
        __builtin_mul_overflow(shape->size, shape->bounds[2], &shape->size))
        return CL_INVALID_IMAGE_SIZE;

    if (parent)
        return fit_to_parent(shape, parent, description->image_row_pitch);
    return type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? CL_INVALID_IMAGE_DESCRIPTOR : CL_SUCCESS;
}

cl_image_desc shape_describe_image(const struct shape *shape)
{
    cl_mem_object_type type = shape->type;
    bool has_height = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
                      type == CL_MEM_OBJECT_IMAGE3D;
    bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    return (cl_image_desc){.image_type = type,
                           .image_width = shape->bounds[0],
                           .image_height = has_height ? shape->bounds[1] : 0,
                           .image_depth = type == CL_MEM_OBJECT_IMAGE3D ? shape->bounds[2] : 0,
                           .image_array_size = is_array ? shape->bounds[has_height ? 2 : 1] : 0};
}
