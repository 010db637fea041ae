#include "preload/opencl/api/validate.h"

#include "common/macros.h"

#include <stdint.h>

enum end_kind {
    END_NONE,
    END_HOST,
    END_BUFFER,
    END_IMAGE
};

static enum end_kind source_kind(const struct command *command)
{
    if (command_is_fill(command))
        return END_NONE;
    if (command_is_write(command))
        return END_HOST;
    bool image = command->type == CL_COMMAND_READ_IMAGE || command->type == CL_COMMAND_COPY_IMAGE ||
                 command->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    return image ? END_IMAGE : END_BUFFER;
}

static enum end_kind target_kind(const struct command *command)
{
    if (command_is_read(command))
        return END_HOST;
    bool image = command->type == CL_COMMAND_WRITE_IMAGE ||
                 command->type == CL_COMMAND_COPY_IMAGE || command->type == CL_COMMAND_FILL_IMAGE ||
                 command->type == CL_COMMAND_COPY_BUFFER_TO_IMAGE;
    return image ? END_IMAGE : END_BUFFER;
}

static cl_int check_object(enum end_kind kind, const struct shape *shape, size_t alignment)
{
    if (kind == END_NONE || kind == END_HOST)
        return CL_SUCCESS;
    if (!shape || shape_is_image(shape) != (kind == END_IMAGE))
        return CL_INVALID_MEM_OBJECT;
    if (kind == END_BUFFER && alignment && shape->offset % alignment)
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    return CL_SUCCESS;
}

static bool within_image(const struct place *end, const size_t region[3], const struct shape *image)
{
    for (size_t i = 0; i < 3; i++)
        if (region[i] > image->bounds[i] || end->origin[i] > image->bounds[i] - region[i])
            return false;
    return true;
}

/* Adds a * b to `sum`, unless that overflows. */
static bool add_product(size_t *sum, size_t a, size_t b)
{
    size_t product;
    return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(*sum, product, sum);
}

/* Whether the pitches of an end in a buffer or in host memory hold its rows, within `limit`. */
static bool within_bytes(const struct place *end, const struct box *box, bool with_image,
                         size_t limit)
{
    size_t slice_size = 0;
    if (end->row_pitch && end->row_pitch < box->width)
        return false;
    if (box->row_pitch < MAX(box->width, end->row_pitch) ||
        !add_product(&slice_size, box->row_pitch, box->rows))
        return false;
    if (box->slice_pitch < slice_size && (!with_image || box->slices > 1))
        return false;
    if (!with_image && box->slice_pitch % box->row_pitch)
        return false;

    size_t last = end->origin[0];
    return add_product(&last, box->width, 1) &&
           add_product(&last, end->origin[1], box->row_pitch) &&
           add_product(&last, box->rows - 1, box->row_pitch) &&
           add_product(&last, end->origin[2], box->slice_pitch) &&
           add_product(&last, box->slices - 1, box->slice_pitch) && last <= limit;
}

static bool ends_in_bounds(const struct command *command, const struct shape *from,
                           const struct shape *to)
{
    const struct transfer *transfer = &command->transfer;
    const struct place *ends[] = {&transfer->from, &transfer->to};
    const struct shape *shapes[] = {from, to};
    enum end_kind kinds[] = {source_kind(command), target_kind(command)};
    bool with_image = kinds[0] == END_IMAGE || kinds[1] == END_IMAGE;

    /* Images come first: their bounds keep the other end's width from overflowing. */
    for (size_t i = 0; i < 2; i++)
        if (kinds[i] == END_IMAGE && !within_image(ends[i], transfer->region, shapes[i]))
            return false;
    for (size_t i = 0; i < 2; i++) {
        if (kinds[i] != END_BUFFER && kinds[i] != END_HOST)
            continue;
        struct box box = command_box(command, ends[i], from, to);
        size_t limit = kinds[i] == END_BUFFER ? shapes[i]->size : (size_t)PTRDIFF_MAX;
        if (!within_bytes(ends[i], &box, with_image, limit))
            return false;
    }
    return true;
}

static bool pattern_valid(const struct transfer *transfer)
{
    size_t size = transfer->pattern_size;
    return size && size <= COMMAND_LARGEST_PATTERN && !(size & (size - 1)) &&
           transfer->to.origin[0] % size == 0 && transfer->region[0] % size == 0;
}

static size_t row_start(const struct box *box, size_t row)
{
    return box->offset + row / box->rows * box->slice_pitch + row % box->rows * box->row_pitch;
}

/* The rows of a valid box rise and never touch, so two boxes can be walked like sorted lists. */
static bool boxes_overlap(const struct box *a, const struct box *b)
{
    if (a->offset + box_span(a) <= b->offset || b->offset + box_span(b) <= a->offset)
        return false;
    size_t i = 0, j = 0;
    while (i < a->rows * a->slices && j < b->rows * b->slices) {
        if (row_start(a, i) + a->width <= row_start(b, j))
            i++;
        else if (row_start(b, j) + b->width <= row_start(a, i))
            j++;
        else
            return true;
    }
    return false;
}

static cl_int check_copy(const struct command *command, const struct shape *from,
                         const struct shape *to)
{
    if (from->root != to->root)
        return CL_SUCCESS;
    if (shape_is_image(from) != shape_is_image(to) && (from == from->root || to == to->root))
        return CL_INVALID_MEM_OBJECT;
    struct box source = command_box(command, &command->transfer.from, from, to);
    struct box target = command_box(command, &command->transfer.to, from, to);
    if (from == to && source.row_pitch != target.row_pitch &&
        source.slice_pitch != target.slice_pitch)
        return CL_INVALID_VALUE;
    source.offset += from->offset;
    target.offset += to->offset;
    return boxes_overlap(&source, &target) ? CL_MEM_COPY_OVERLAP : CL_SUCCESS;
}

cl_int validate_transfer(const struct command *command, const struct shape *from,
                         const struct shape *to, size_t alignment)
{
    const struct transfer *transfer = &command->transfer;
    enum end_kind source = source_kind(command), target = target_kind(command);
    cl_int status = check_object(source, from, alignment);
    if (status == CL_SUCCESS)
        status = check_object(target, to, alignment);
    if (status != CL_SUCCESS)
        return status;

    if (target == END_HOST && (from->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return CL_INVALID_OPERATION;
    if (source == END_HOST && (to->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return CL_INVALID_OPERATION;
    if (source == END_IMAGE && target == END_IMAGE &&
        memcmp(&from->format, &to->format, sizeof from->format) != 0)
        return CL_IMAGE_FORMAT_MISMATCH;

    bool copy = source >= END_BUFFER && target >= END_BUFFER;
    if (command->absent || (!copy && !transfer->host))
        return CL_INVALID_VALUE;
    if (!transfer->region[0] || !transfer->region[1] || !transfer->region[2])
        return CL_INVALID_VALUE;
    if (command->type == CL_COMMAND_FILL_BUFFER && !pattern_valid(transfer))
        return CL_INVALID_VALUE;
    if (!ends_in_bounds(command, from, to))
        return CL_INVALID_VALUE;
    return copy ? check_copy(command, from, to) : CL_SUCCESS;
}

static cl_int check_groups(const struct launch *launch, const struct launch_limits *limits)
{
    size_t items = 1;
    for (size_t i = 0; i < 3; i++)
        if (__builtin_mul_overflow(items, launch->local[i], &items))
            return CL_INVALID_WORK_GROUP_SIZE;
    if (items == 0 || items > limits->work_group_size)
        return CL_INVALID_WORK_GROUP_SIZE;
    for (size_t i = 0; i < 3; i++) {
        if (launch->local[i] > limits->work_item_sizes[i] && i < launch->dimensions)
            return CL_INVALID_WORK_ITEM_SIZE;
        if (limits->required_size[0] && launch->local[i] != limits->required_size[i])
            return CL_INVALID_WORK_GROUP_SIZE;
        if (!limits->non_uniform_groups && launch->global[i] % launch->local[i])
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return CL_SUCCESS;
}

cl_int validate_launch(const struct command *command, const struct launch_limits *limits)
{
    const struct launch *launch = &command->launch;
    if (launch->dimensions < 1 || launch->dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (command->absent & ABSENT_GLOBAL)
        return CL_INVALID_GLOBAL_WORK_SIZE;

    size_t largest = limits->address_bits == 32 ? UINT32_MAX : SIZE_MAX;
    for (size_t i = 0; i < 3; i++) {
        if (launch->global[i] > largest)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (launch->offset[i] > largest - launch->global[i])
            return CL_INVALID_GLOBAL_OFFSET;
    }
    if (command->absent & ABSENT_LOCAL)
        return limits->required_size[0] ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
    return check_groups(launch, limits);
}

cl_int validate_migration(const struct migration *migration)
{
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    return migration->count == 0 || !migration->objects || migration->flags & ~known
               ? CL_INVALID_VALUE
               : CL_SUCCESS;
}
