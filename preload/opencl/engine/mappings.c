#include "preload/opencl/engine/mappings.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/macros.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/state/job.h"

#define HOST_ALIGNMENT 4096

struct pitches mappings_pitches(const struct shape *image, struct pitches given)
{
    cl_image_desc sizes = shape_describe_image(image);
    size_t row = given.row ? given.row : image->row_pitch;
    if (!sizes.image_depth && !sizes.image_array_size)
        return (struct pitches){row, 0};
    return (struct pitches){row, given.slice ? given.slice : row * MAX(sizes.image_height, 1)};
}

static char *own_bytes(struct memory *root)
{
    pthread_mutex_lock(&root->context->lock);
    void *bytes = root->mapped_bytes;
    if (!bytes && posix_memalign(&bytes, HOST_ALIGNMENT, root->shape.size) == 0)
        root->mapped_bytes = bytes;
    pthread_mutex_unlock(&root->context->lock);
    return bytes;
}

bool mappings_aim(struct memory *memory, struct command *read, char *base, struct pitches pitches)
{
    if (!base && !(base = own_bytes(memory->root)))
        return false;
    struct transfer *transfer = &read->transfer;
    const size_t *origin = transfer->from.origin;
    size_t offset = origin[0];
    if (shape_is_image(&memory->shape)) {
        bool layers_are_rows = memory->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
        transfer->to.row_pitch = pitches.row;
        transfer->to.slice_pitch = pitches.slice;
        offset = origin[0] * memory->shape.element_size +
                 origin[1] * (layers_are_rows ? pitches.slice : pitches.row) +
                 origin[2] * pitches.slice;
    }
    transfer->host = base + memory->shape.offset + offset;
    return true;
}

void mappings_add(struct mapping *mapping)
{
    struct memory *root = mapping->memory->root;
    pthread_mutex_lock(&root->context->lock);
    list_append(&root->mappings, &mapping->link);
    root->mapping_count++;
    pthread_mutex_unlock(&root->context->lock);
}

/* A NULL `pointer` matches any. */
static struct mapping *take(struct memory *memory, const void *pointer)
{
    struct memory *root = memory->root;
    struct mapping *found = NULL;
    pthread_mutex_lock(&root->context->lock);
    list_for_each (struct mapping, mapping, &root->mappings, link) {
        if (mapping->memory == memory && (!pointer || mapping->read.transfer.host == pointer)) {
            found = mapping;
            list_remove(&found->link);
            root->mapping_count--;
            break;
        }
    }
    pthread_mutex_unlock(&root->context->lock);
    return found;
}

struct mapping *mappings_take(struct memory *memory, const void *pointer)
{
    return pointer && memory->root->mapping_count ? take(memory, pointer) : NULL;
}

cl_uint mappings_count(const struct memory *memory)
{
    cl_uint count = 0;
    pthread_mutex_lock(&memory->context->lock);
    list_for_each (struct mapping, mapping, &memory->root->mappings, link)
        count += mapping->memory == memory;
    pthread_mutex_unlock(&memory->context->lock);
    return count;
}

static bool is_outdated_by(const struct mapping *mapping, const struct use *use)
{
    const struct memory *memory = mapping->memory;
    struct range range = memory_range(memory);
    if (!shape_is_image(&memory->shape)) {
        range.start += mapping->read.transfer.from.origin[0];
        range.end = range.start + mapping->read.transfer.region[0];
    }
    return range_overlaps(range, use->range);
}

struct command *mappings_outdated_by(const struct job *job, size_t *count)
{
    struct command *reads = NULL;
    size_t capacity = *count = 0;
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        if (!use->writes || !root->mapping_count)
            continue;
        pthread_mutex_lock(&root->context->lock);
        list_for_each (struct mapping, mapping, &root->mappings, link) {
            if (is_outdated_by(mapping, use) && ARRAY_RESERVE(reads, capacity, *count + 1) == 0)
                reads[(*count)++] = mapping->read;
        }
        pthread_mutex_unlock(&root->context->lock);
    }
    return reads;
}

void mappings_forget(struct memory *memory)
{
    for (struct mapping *mapping; memory->root->mapping_count && (mapping = take(memory, NULL));)
        free(mapping);
    free(TAKE(memory->mapped_bytes));
}
