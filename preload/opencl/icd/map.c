#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/icd/device.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/enqueue.h"
#include "preload/opencl/icd/event.h"
#include "preload/opencl/icd/memory.h"
#include "preload/opencl/icd/queue.h"
#include "preload/opencl/link/session.h"

/* A map is a read into the object's host memory, and its unmap is a write from there. */
#define WRITING ((cl_map_flags)(CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))

/* Checks all but the region. */
static cl_int check_object(cl_command_queue queue, cl_mem memory, struct wait_list waits)
{
    if (!icd_memory_shape(memory))
        return CL_INVALID_MEM_OBJECT;
    if (memory->handle.context != queue->handle.context)
        return CL_INVALID_CONTEXT;
    if (memory->handle.forks != engine.forks)
        return ERROR_SERVER_LOST;
    return icd_event_check_list(queue->handle.context, waits);
}

static cl_int check_map(cl_command_queue queue, struct command read, cl_map_flags flags)
{
    struct shape shape = read.transfer.from.memory->engine.shape;
    if ((flags & ~(WRITING | CL_MAP_READ)) ||
        ((flags & CL_MAP_WRITE_INVALIDATE_REGION) && flags != CL_MAP_WRITE_INVALIDATE_REGION))
        return CL_INVALID_VALUE;
    if ((shape.flags & CL_MEM_HOST_NO_ACCESS) ||
        ((shape.flags & CL_MEM_HOST_WRITE_ONLY) && (flags & CL_MAP_READ)) ||
        ((shape.flags & CL_MEM_HOST_READ_ONLY) && (flags & WRITING)))
        return CL_INVALID_OPERATION;
    /* The region's rules are those of a read, wherever it goes. */
    shape.flags = 0;
    read.transfer.host = &shape;
    return validate_transfer(&read, &shape, NULL, queue->device->alignment);
}

static cl_int enqueue_map(cl_command_queue queue, struct command *read, cl_map_flags flags,
                          struct wait_list waits, cl_event *event)
{

    cl_mem memory = read->transfer.from.memory;
    cl_int status = check_object(queue, memory, waits);
    if (status == CL_SUCCESS)
        status = check_map(queue, *read, flags);

    if (status != CL_SUCCESS)
        return status;
    AUTO_FREE struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping || !mappings_aim(&memory->engine, read, icd_memory_root(memory)->host,
                                  icd_memory_pitches(memory)))
        return CL_MAP_FAILURE;
    *mapping = (struct mapping){.memory = &memory->engine, .flags = flags, .read = *read};

    struct command command = *read;
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
        command.type = COMMAND_NOTHING;
    cl_command_type type =
        read->type == CL_COMMAND_READ_IMAGE ? CL_COMMAND_MAP_IMAGE : CL_COMMAND_MAP_BUFFER;
    status = enqueue_valid(queue, &command, type, waits, event);
    if (status == CL_SUCCESS)
        mappings_add(TAKE(mapping));
    return status;
}

/* Returns where the region appears, or NULL. */
static void *map(cl_command_queue queue, struct command *read, cl_map_flags flags,
                 struct wait_list waits, cl_event *event, cl_int *status_out)
{
    if (!handle_is(queue, HANDLE_QUEUE))
        return handle_result(NULL, CL_INVALID_COMMAND_QUEUE, status_out);
    cl_int status = enqueue_map(queue, read, flags, waits, event);
    if (read->blocking)
        callback_catch_up();
    if (status_out)
        *status_out = status;
    return status == CL_SUCCESS ? read->transfer.host : NULL;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *events,
                        cl_event *event, cl_int *status_out)
{
    struct command read = {
        CL_COMMAND_READ_BUFFER, blocking,
        .transfer = {.from = {buffer, .origin = {offset}}, .region = {size, 1, 1}}};
    return map(queue, &read, flags, (struct wait_list){count, events}, event, status_out);
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row_pitch,
                       size_t *slice_pitch, cl_uint count, const cl_event *events, cl_event *event,
                       cl_int *status_out)
{
    struct command read = {CL_COMMAND_READ_IMAGE, blocking, .transfer.from.memory = image};
    bool has_slices = icd_memory_shape(image) && icd_memory_pitches(image).slice;
    if (origin && region && row_pitch && (slice_pitch || !has_slices)) {
        memcpy(read.transfer.from.origin, origin, sizeof read.transfer.from.origin);
        memcpy(read.transfer.region, region, sizeof read.transfer.region);
    } else {
        read.absent = ABSENT_REGION;
    }
    void *pointer = map(queue, &read, flags, (struct wait_list){count, events}, event, status_out);
    if (pointer && row_pitch)
        *row_pitch = read.transfer.to.row_pitch;
    if (pointer && slice_pitch)
        *slice_pitch = read.transfer.to.slice_pitch;
    return pointer;
}

static struct command write_back(const struct mapping *mapping)
{
    /* Drivers take a map without flags as one for reading and writing. */
    if (mapping->flags == CL_MAP_READ ||
        (mapping->read.transfer.from.memory->engine.shape.flags & CL_MEM_HOST_READ_ONLY))
        return (struct command){.type = COMMAND_NOTHING};
    struct command write = mapping->read;
    write.type =
        write.type == CL_COMMAND_READ_IMAGE ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_WRITE_BUFFER;
    write.blocking = false;
    write.transfer.from = mapping->read.transfer.to;
    write.transfer.to = mapping->read.transfer.from;
    return write;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint count,
                    const cl_event *events, cl_event *event)
{
    struct wait_list waits = {count, events};
    if (!handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;

    cl_int status = check_object(queue, memory, waits);
    if (status != CL_SUCCESS)
        return status;
    struct mapping *mapping = mappings_take(&memory->engine, pointer);
    if (!mapping)
        return CL_INVALID_VALUE;
    struct command write = write_back(mapping);
    status = enqueue_valid(queue, &write, CL_COMMAND_UNMAP_MEM_OBJECT, waits, event);
    if (status == CL_SUCCESS)
        free(mapping);
    else
        mappings_add(mapping);
    return status;
}

void map_install(cl_icd_dispatch *table)
{
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
}
