#include "rpcd/worker/region.h"

/* Whether a * b + c fits. */
static bool multiply_add(uint64_t a, uint64_t b, uint64_t c, size_t *result)
{
    size_t product;
    return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(product, c, result);
}

static bool fit_image(struct region *region, const uint64_t origin[3], const uint64_t extent[3])
{
    const struct memory *image = region->memory;
    region->size = image->pixel_size;
    for (size_t i = 0; i < 3; i++) {
        if (extent[i] > image->bounds[i] || origin[i] > image->bounds[i] - extent[i])
            return false;
        region->size *= (size_t)extent[i];
    }
    return true;
}

static bool fit_buffer(struct region *region, const Wire__Place *place, const uint64_t extent[3])
{
    size_t tight_slice, in_slice, span, end;
    uint64_t row_pitch = place->row_pitch ? place->row_pitch : extent[0];
    if (row_pitch < extent[0] || !multiply_add(row_pitch, extent[1], 0, &tight_slice))
        return false;
    uint64_t slice_pitch = place->slice_pitch ? place->slice_pitch : tight_slice;
    if (slice_pitch < tight_slice || slice_pitch > PTRDIFF_MAX ||
        !multiply_add(place->y, row_pitch, place->x, &in_slice) ||
        !multiply_add(place->z, slice_pitch, in_slice, &region->offset) ||
        !multiply_add(extent[1] - 1, row_pitch, extent[0], &in_slice) ||
        !multiply_add(extent[2] - 1, slice_pitch, in_slice, &span) ||
        __builtin_add_overflow(region->offset, span, &end) || end > region->memory->size)
        return false;
    region->row_pitch = (size_t)row_pitch;
    region->slice_pitch = (size_t)slice_pitch;
    region->size = (size_t)(extent[0] * extent[1] * extent[2]);
    region->is_range = span == region->size;
    return true;
}

static void move_to_buffer(struct region *region)
{
    size_t offset = region->origin[0] * region->memory->pixel_size;
    *region = (struct region){
        .memory = region->memory->parent,
        .origin = {offset, 0, 0},
        .extent = {region->size, 1, 1},
        .row_pitch = region->size,
        .slice_pitch = region->size,
        .size = region->size,
        .offset = offset,
        .is_range = true,
    };
}

static void move_to_parent(struct region *region)
{
    region->offset += region->memory->offset;
    region->memory = region->memory->parent;
    size_t in_slice = region->offset % region->slice_pitch;
    region->origin[0] = in_slice % region->row_pitch;
    region->origin[1] = in_slice / region->row_pitch;
    region->origin[2] = region->offset / region->slice_pitch;
}

cl_int region_resolve(struct session *session, const Wire__Place *place, const Wire__Extent *extent,
                      struct region *region)
{
    if (!place || !extent || extent->width == 0)
        return session_fail(session, CL_INVALID_VALUE, "the region is missing or empty");
    *region = (struct region){0};
    cl_int code = session_find(session, place->memory, OBJECT_MEMORY, &region->memory);
    if (code != CL_SUCCESS)
        return code;

    const uint64_t corner[] = {place->x, place->y, place->z};
    const uint64_t sides[] = {extent->width, MAX(extent->height, 1), MAX(extent->depth, 1)};
    if (!(region->memory->pixel_size ? fit_image(region, corner, sides)
                                     : fit_buffer(region, place, sides)))
        return session_fail(session, CL_INVALID_VALUE, "the region lies outside its memory");
    for (size_t i = 0; i < 3; i++) {
        region->origin[i] = (size_t)corner[i];
        region->extent[i] = (size_t)sides[i];
    }
    /* Drivers are at their weakest with views: PoCL crashes on copying either kind. */
    if (region->memory->is_buffer_image)
        move_to_buffer(region);
    if (region->memory->parent && !region->memory->pixel_size)
        move_to_parent(region);
    region->is_whole = region->size == region->memory->storage->size;
    return CL_SUCCESS;
}
