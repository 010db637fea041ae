#include "preload/opencl/api/command.h"

bool command_is_read(const struct command *command)
{
    return command->type == CL_COMMAND_READ_BUFFER ||
           command->type == CL_COMMAND_READ_BUFFER_RECT || command->type == CL_COMMAND_READ_IMAGE;
}

bool command_is_write(const struct command *command)
{
    return command->type == CL_COMMAND_WRITE_BUFFER ||
           command->type == CL_COMMAND_WRITE_BUFFER_RECT || command->type == CL_COMMAND_WRITE_IMAGE;
}

bool command_is_fill(const struct command *command)
{
    return command->type == CL_COMMAND_FILL_BUFFER || command->type == CL_COMMAND_FILL_IMAGE;
}

size_t command_pattern_size(const struct command *command, const struct shape *target)
{
    if (command->type == CL_COMMAND_FILL_BUFFER)
        return command->transfer.pattern_size;
    return target->format.image_channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
}

bool command_is_launch(const struct command *command)
{
    return command->type == CL_COMMAND_NDRANGE_KERNEL || command->type == CL_COMMAND_TASK;
}

bool command_is_transfer(const struct command *command)
{
    switch (command->type) {
    case CL_COMMAND_COPY_BUFFER:
    case CL_COMMAND_COPY_BUFFER_RECT:
    case CL_COMMAND_COPY_IMAGE:
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
        return true;
    default:
        return command_is_read(command) || command_is_write(command) || command_is_fill(command);
    }
}

static const struct shape *image_or_null(const struct shape *shape)
{
    return shape && shape_is_image(shape) ? shape : NULL;
}

struct box command_box(const struct command *command, const struct place *end,
                       const struct shape *from, const struct shape *to)
{
    const struct transfer *transfer = &command->transfer;
    const struct shape *own = image_or_null(end == &transfer->from ? from : to);
    const struct shape *image = image_or_null(from) ? from : image_or_null(to);
    struct box box = {.width = transfer->region[0] * (image ? image->element_size : 1),
                      .rows = transfer->region[1],
                      .slices = transfer->region[2]};
    if (own) {
        box.row_pitch = own->row_pitch;
        box.slice_pitch = own->row_pitch * own->bounds[1];
    } else if (image && image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && end->slice_pitch) {
        box.row_pitch = end->slice_pitch;
        box.slice_pitch = box.row_pitch * box.rows;
    } else {
        box.row_pitch = end->row_pitch ? end->row_pitch : box.width;
        box.slice_pitch = end->slice_pitch ? end->slice_pitch : box.row_pitch * box.rows;
    }
    box.offset = end->origin[0] * (own ? own->element_size : 1) + end->origin[1] * box.row_pitch +
                 end->origin[2] * box.slice_pitch;
    return box;
}

size_t box_run(const struct box *box, size_t index, size_t *size)
{
    if (box_span(box) == box_bytes(box)) {
        *size = box_bytes(box) - index;
        return box->offset + index;
    }
    size_t row = index / box->width, column = index % box->width;
    *size = box->width - column;
    return box->offset + row / box->rows * box->slice_pitch + row % box->rows * box->row_pitch +
           column;
}

static const size_t *unless_absent(const struct command *command, unsigned flag,
                                   const size_t *array)
{
    return command->absent & flag ? NULL : array;
}

static cl_int enqueue_transfer(const cl_icd_dispatch *driver, cl_command_queue queue,
                               const struct command *command, struct wait_list waits,
                               cl_event *event)
{
    const struct place *from = &command->transfer.from;
    const struct place *to = &command->transfer.to;
    const size_t *from_origin = unless_absent(command, ABSENT_FROM_ORIGIN, from->origin);
    const size_t *to_origin = unless_absent(command, ABSENT_TO_ORIGIN, to->origin);
    const size_t *region = unless_absent(command, ABSENT_REGION, command->transfer.region);
    size_t size = command->transfer.region[0];
    void *host = command->transfer.host;
    cl_bool blocking = command->blocking;

    switch (command->type) {
    case CL_COMMAND_READ_BUFFER:
        return driver->clEnqueueReadBuffer(queue, from->memory, blocking, from->origin[0], size,
                                           host, waits.count, waits.events, event);
    case CL_COMMAND_WRITE_BUFFER:
        return driver->clEnqueueWriteBuffer(queue, to->memory, blocking, to->origin[0], size, host,
                                            waits.count, waits.events, event);
    case CL_COMMAND_COPY_BUFFER:
        return driver->clEnqueueCopyBuffer(queue, from->memory, to->memory, from->origin[0],
                                           to->origin[0], size, waits.count, waits.events, event);
    case CL_COMMAND_FILL_BUFFER:
        return driver->clEnqueueFillBuffer(queue, to->memory, host, command->transfer.pattern_size,
                                           to->origin[0], size, waits.count, waits.events, event);
    case CL_COMMAND_READ_BUFFER_RECT:
        return driver->clEnqueueReadBufferRect(queue, from->memory, blocking, from_origin,
                                               to_origin, region, from->row_pitch,
                                               from->slice_pitch, to->row_pitch, to->slice_pitch,
                                               host, waits.count, waits.events, event);
    case CL_COMMAND_WRITE_BUFFER_RECT:
        return driver->clEnqueueWriteBufferRect(queue, to->memory, blocking, to_origin, from_origin,
                                                region, to->row_pitch, to->slice_pitch,
                                                from->row_pitch, from->slice_pitch, host,
                                                waits.count, waits.events, event);
    case CL_COMMAND_COPY_BUFFER_RECT:
        return driver->clEnqueueCopyBufferRect(
            queue, from->memory, to->memory, from_origin, to_origin, region, from->row_pitch,
            from->slice_pitch, to->row_pitch, to->slice_pitch, waits.count, waits.events, event);
    case CL_COMMAND_READ_IMAGE:
        return driver->clEnqueueReadImage(queue, from->memory, blocking, from_origin, region,
                                          to->row_pitch, to->slice_pitch, host, waits.count,
                                          waits.events, event);
    case CL_COMMAND_WRITE_IMAGE:
        return driver->clEnqueueWriteImage(queue, to->memory, blocking, to_origin, region,
                                           from->row_pitch, from->slice_pitch, host, waits.count,
                                           waits.events, event);
    case CL_COMMAND_COPY_IMAGE:
        return driver->clEnqueueCopyImage(queue, from->memory, to->memory, from_origin, to_origin,
                                          region, waits.count, waits.events, event);
    case CL_COMMAND_FILL_IMAGE:
        return driver->clEnqueueFillImage(queue, to->memory, host, to_origin, region, waits.count,
                                          waits.events, event);
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
        return driver->clEnqueueCopyImageToBuffer(queue, from->memory, to->memory, from_origin,
                                                  region, to->origin[0], waits.count, waits.events,
                                                  event);
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
        return driver->clEnqueueCopyBufferToImage(queue, from->memory, to->memory, from->origin[0],
                                                  to_origin, region, waits.count, waits.events,
                                                  event);
    default:
        return CL_INVALID_OPERATION;
    }
}

cl_int command_enqueue(const cl_icd_dispatch *driver, cl_command_queue queue,
                       const struct command *command, struct wait_list waits, cl_event *event)
{
    const struct launch *launch = &command->launch;
    const struct migration *migration = &command->migration;
    switch (command->type) {
    case CL_COMMAND_NDRANGE_KERNEL:
        return driver->clEnqueueNDRangeKernel(queue, launch->kernel, launch->dimensions,
                                              unless_absent(command, ABSENT_OFFSET, launch->offset),
                                              unless_absent(command, ABSENT_GLOBAL, launch->global),
                                              unless_absent(command, ABSENT_LOCAL, launch->local),
                                              waits.count, waits.events, event);
    case CL_COMMAND_TASK:
        return driver->clEnqueueTask(queue, launch->kernel, waits.count, waits.events, event);
    case CL_COMMAND_MIGRATE_MEM_OBJECTS:
        return driver->clEnqueueMigrateMemObjects(queue, migration->count, migration->objects,
                                                  migration->flags, waits.count, waits.events,
                                                  event);
    case CL_COMMAND_MARKER:
        return driver->clEnqueueMarkerWithWaitList(queue, waits.count, waits.events, event);
    case CL_COMMAND_BARRIER:
        return driver->clEnqueueBarrierWithWaitList(queue, waits.count, waits.events, event);
    default:
        return enqueue_transfer(driver, queue, command, waits, event);
    }
}
