#include "preload/opencl/remote/map.h"

#include "preload/opencl/api/validate.h"
#include "preload/opencl/remote/device.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/enqueue.h"
#include "preload/opencl/remote/event.h"
#include "preload/opencl/remote/image.h"
#include "preload/opencl/remote/queue.h"
#include "preload/opencl/remote/session.h"

#define HOST_ALIGNMENT 4096
#define WRITING ((cl_map_flags)(CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))

struct mapping {
    struct list link;
    cl_map_flags flags;
    struct command read;
};

cl_uint map_count(cl_mem memory)
{
    cl_uint count = 0;
    for (struct list *node = memory->mappings.next; node != &memory->mappings; node = node->next)
        count++;
    return count;
}

void map_forget_all(cl_mem memory)
{
    list_for_each (struct mapping, mapping, &memory->mappings, link)
        free(mapping);
}

/* Checks all but the region. */
static cl_int check_object(cl_command_queue queue, cl_mem memory, struct wait_list waits)
{
    if (!memory_shape(memory))
        return CL_INVALID_MEM_OBJECT;
    if (memory->object.context != queue->object.context)
        return CL_INVALID_CONTEXT;
    return event_check_list(queue->object.context, waits);
}

static cl_int check_map(cl_command_queue queue, struct command read, cl_map_flags flags)
{
    struct shape shape = read.transfer.from.memory->shape;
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

/* Points a valid read at the place where its region appears in the object's host memory. */
static cl_int aim(struct command *read)
{
    struct transfer *transfer = &read->transfer;
    cl_mem memory = transfer->from.memory, root = memory_root(memory);
    if (!root->host && posix_memalign(&root->host, HOST_ALIGNMENT, root->shape.size) != 0)
        return CL_MAP_FAILURE;

    const size_t *origin = transfer->from.origin;
    size_t offset = origin[0];
    if (shape_is_image(&memory->shape)) {
        size_t row = transfer->to.row_pitch = image_row_pitch(memory);
        size_t slice = transfer->to.slice_pitch = image_slice_pitch(memory);
        bool layers_are_rows = memory->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
        offset = origin[0] * memory->shape.element_size +
                 origin[1] * (layers_are_rows ? slice : row) + origin[2] * slice;
    }
    transfer->host = (char *)memory_host(memory) + offset;
    return CL_SUCCESS;
}

static cl_int enqueue_map(cl_command_queue queue, struct command *read, cl_map_flags flags,
                          struct wait_list waits, cl_event *event)
{
    SESSION_GUARD(queue->object.session);
    cl_mem memory = read->transfer.from.memory;
    cl_int status = check_object(queue, memory, waits);
    if (status == CL_SUCCESS)
        status = check_map(queue, *read, flags);
    if (status == CL_SUCCESS)
        status = aim(read);
    if (status != CL_SUCCESS)
        return status;
    AUTO_FREE struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return CL_OUT_OF_HOST_MEMORY;
    *mapping = (struct mapping){.flags = flags, .read = *read};

    struct command command = *read;
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
        command.type = COMMAND_NOTHING;
    cl_command_type type =
        read->type == CL_COMMAND_READ_IMAGE ? CL_COMMAND_MAP_IMAGE : CL_COMMAND_MAP_BUFFER;
    status = enqueue_valid(queue, &command, type, memory, waits, event);
    if (status == CL_SUCCESS)
        list_append(&memory->mappings, &TAKE(mapping)->link);
    return status;
}

/* Returns where the region appears, or NULL. */
static void *map(cl_command_queue queue, struct command *read, cl_map_flags flags,
                 struct wait_list waits, cl_event *event, cl_int *status_out)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return object_result(NULL, CL_INVALID_COMMAND_QUEUE, status_out);
    const struct session_home *home = queue->object.session->home;
    cl_int status = enqueue_map(queue, read, flags, waits, event);
    if (read->blocking)
        session_await_callbacks(home);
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
    bool has_slices = memory_shape(image) && image_slice_pitch(image);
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
        (mapping->read.transfer.from.memory->shape.flags & CL_MEM_HOST_READ_ONLY))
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
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    SESSION_GUARD(queue->object.session);
    cl_int status = check_object(queue, memory, waits);
    if (status != CL_SUCCESS)
        return status;
    list_for_each (struct mapping, mapping, &memory->mappings, link) {
        if (mapping->read.transfer.host != pointer)
            continue;
        struct command write = write_back(mapping);
        status = enqueue_valid(queue, &write, CL_COMMAND_UNMAP_MEM_OBJECT, NULL, waits, event);
        if (status == CL_SUCCESS) {
            list_remove(&mapping->link);
            free(mapping);
        }
        return status;
    }
    return CL_INVALID_VALUE;
}

void map_install(cl_icd_dispatch *table)
{
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
}
