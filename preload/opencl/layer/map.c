/* A map that only reads a server's results is a read into memory of ours. Any other is the local
 * driver's, and keeps its object local, as the program may use the pointer at any time. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/mappings.h"
#include "preload/opencl/layer/enqueue.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/local_calls.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/memory.h"
#include "preload/opencl/state/queue.h"

/* The arguments that both kinds of object take. */
struct map {
    cl_command_queue queue;
    cl_map_flags flags;
    struct wait_list waits;
    cl_event *event;
    cl_int *error;
};

static bool is_on_a_server(struct queue *queue, const struct memory *root)
{
    /* Held work that stays here should not cost a copy. */
    if (root->pending && !queue->context->is_offloading)
        batch_finish(queue);
    return root->pending || journal_names(root);
}

static bool is_held_back(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    enum reason obstacle = context_obstacle(context);
    pthread_mutex_unlock(&context->lock);
    return obstacle;
}

static bool suits_a_read(struct queue *queue, struct memory *memory, const struct map *map,
                         struct command read)
{
    if (!queue || !memory || memory->context != queue->context || map->flags != CL_MAP_READ)
        return false;
    const struct memory *root = memory->root;
    read.transfer.host = &read;
    return !memory_is_lent(root) && !root->maps && !root->local_only &&
           validate_transfer(&read, &memory->shape, NULL, queue->alignment) == CL_SUCCESS &&
           is_on_a_server(queue, root) && !is_held_back(queue->context) &&
           wait_list_is_plain(map->waits, queue->context);
}

/* Returns false if it is left to the driver. Else `read` has the pointer, or NULL, and the pitches.
 */
static bool map_as_read(const struct map *map, struct command *read, cl_command_type type)
{
    AUTO_RELEASE struct queue *queue = queue_find(map->queue);
    AUTO_RELEASE struct memory *memory = memory_find(read->transfer.from.memory);
    AUTO_FREE struct mapping *mapping =
        suits_a_read(queue, memory, map, *read) ? malloc(sizeof *mapping) : NULL;
    if (!mapping ||
        !mappings_aim(memory, read, NULL, mappings_pitches(&memory->shape, (struct pitches){0})))
        return false;

    *mapping = (struct mapping){.memory = memory, .flags = map->flags, .read = *read};
    cl_int status = enqueue_call(call_describe(queue, read), type, map->waits, map->event);
    if (status == CL_SUCCESS)
        mappings_add(TAKE(mapping));
    else
        read->transfer.host = NULL;
    if (map->error)
        *map->error = status;
    return true;
}

static bool writes(cl_map_flags flags)
{
    return flags != CL_MAP_READ;
}

static void *end_map(struct local_call *call, const struct map *map, const struct command *read,
                     size_t size, void *pointer)
{
    AUTO_RELEASE struct memory *memory = pointer ? memory_find(read->transfer.from.memory) : NULL;
    if (memory) {
        memory->root->maps++;
        measure_add_bytes(memory->context, writes(map->flags) ? size : 0,
                          map->flags & CL_MAP_READ ? size : 0);
    }
    cl_int status = local_call_close(call, read->blocking);
    if (map->error)
        *map->error = status;
    return pointer;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *events,
                        cl_event *event, cl_int *error)
{
    struct map map = {queue, flags, {count, events}, event, error};
    struct command read = {
        CL_COMMAND_READ_BUFFER, blocking,
        .transfer = {.from = {buffer, .origin = {offset}}, .region = {size, 1, 1}}};
    if (map_as_read(&map, &read, CL_COMMAND_MAP_BUFFER))
        return read.transfer.host;

    struct local_call call;
    struct touched touched = {&buffer, 1, writes(flags), &(struct range){offset, offset + size},
                              .replaces = flags == CL_MAP_WRITE_INVALIDATE_REGION};
    void *pointer = NULL;
    if (local_call_open(&call, queue, count, events, touched))
        pointer = local_driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                                  WAITS(call), event, &call.status);
    return end_map(&call, &map, &read, size, pointer);
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row_pitch,
                       size_t *slice_pitch, cl_uint count, const cl_event *events, cl_event *event,
                       cl_int *error)
{
    struct map map = {queue, flags, {count, events}, event, error};
    struct command read = {CL_COMMAND_READ_IMAGE, blocking, .transfer.from.memory = image};
    if (origin && region && row_pitch && (slice_pitch || (origin[2] == 0 && region[2] == 1))) {
        memcpy(read.transfer.from.origin, origin, sizeof read.transfer.from.origin);
        memcpy(read.transfer.region, region, sizeof read.transfer.region);
        if (map_as_read(&map, &read, CL_COMMAND_MAP_IMAGE)) {
            *row_pitch = read.transfer.to.row_pitch;
            if (slice_pitch)
                *slice_pitch = read.transfer.to.slice_pitch;
            return read.transfer.host;
        }
    }

    struct local_call call;
    void *pointer = NULL;
    if (local_call_open(&call, queue, count, events,
                        (struct touched){&image, 1, .writes = writes(flags)}))
        pointer =
            local_driver.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                           slice_pitch, WAITS(call), event, &call.status);
    const size_t *sizes = read.transfer.region;
    return end_map(&call, &map, &read, pointer && row_pitch ? *row_pitch * sizes[1] * sizes[2] : 0,
                   pointer);
}

/* Only its event and its wait list need a place in the queue. Takes over the mapping. */
static cl_int unmap_read(struct queue *queue, struct mapping *mapping, struct wait_list waits,
                         cl_event *event)
{
    cl_int status = CL_SUCCESS;
    if (event || waits.count || waits.events)
        status = enqueue_call(call_describe(queue, &(struct command){.type = CL_COMMAND_MARKER}),
                              CL_COMMAND_UNMAP_MEM_OBJECT, waits, event);
    if (status == CL_SUCCESS)
        free(mapping);
    else
        mappings_add(mapping);
    return status;
}

static cl_int unmap(cl_command_queue queue, cl_mem handle, void *pointer, cl_uint count,
                    const cl_event *events, cl_event *event)
{
    AUTO_RELEASE struct memory *memory = memory_find(handle);
    AUTO_RELEASE struct queue *known = memory ? queue_find(queue) : NULL;
    struct mapping *mapping =
        known && known->context == memory->context ? mappings_take(memory, pointer) : NULL;
    if (mapping)
        return unmap_read(known, mapping, (struct wait_list){count, events}, event);

    struct local_call call;
    if (local_call_open(&call, queue, count, events,
                        (struct touched){&handle, 1, .cannot_fail = true}))
        call.status =
            local_driver.clEnqueueUnmapMemObject(queue, handle, pointer, WAITS(call), event);
    if (memory && call.status == CL_SUCCESS && memory->root->maps > 0)
        memory->root->maps--;
    return local_call_close(&call, false);
}

void map_intercept(cl_icd_dispatch *table)
{
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
}
