/* The clEnqueue* entry points that turn their arguments into a struct command. */
#include "preload/opencl/api/command.h"

static command_sink *installed_sink;

static cl_int submit(cl_command_queue queue, const struct command *command, cl_uint count,
                     const cl_event *events, cl_event *event)
{
    return installed_sink(queue, command, (struct wait_list){count, events}, event);
}

static void keep(struct command *command, unsigned flag, size_t *kept, const size_t *given,
                 size_t count)
{
    if (!given)
        command->absent |= flag;
    for (size_t i = 0; given && i < count; i++)
        kept[i] = given[i];
}

static struct command transfer(cl_command_type type, cl_mem from, cl_mem to, const void *host,
                               cl_bool blocking)
{
    return (struct command){
        .type = type,
        .blocking = blocking,
        .transfer = {.from.memory = from, .to.memory = to, .host = (void *)host},
    };
}

static void set_range(struct command *command, size_t from, size_t to, size_t size)
{
    command->transfer.from.origin[0] = from;
    command->transfer.to.origin[0] = to;
    command->transfer.region[0] = size;
    command->transfer.region[1] = command->transfer.region[2] = 1;
}

static void set_region(struct command *command, const size_t *from, const size_t *to,
                       const size_t *region)
{
    keep(command, ABSENT_FROM_ORIGIN, command->transfer.from.origin, from, 3);
    keep(command, ABSENT_TO_ORIGIN, command->transfer.to.origin, to, 3);
    keep(command, ABSENT_REGION, command->transfer.region, region, 3);
}

static void set_pitches(struct place *place, size_t row_pitch, size_t slice_pitch)
{
    place->row_pitch = row_pitch;
    place->slice_pitch = slice_pitch;
}

static const size_t corner[3];

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, cl_uint count, const cl_event *events,
                          cl_event *event)
{
    struct command command = transfer(CL_COMMAND_READ_BUFFER, buffer, NULL, host, blocking);
    set_range(&command, offset, 0, size);
    return submit(queue, &command, count, events, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *host, cl_uint count, const cl_event *events,
                           cl_event *event)
{
    struct command command = transfer(CL_COMMAND_WRITE_BUFFER, NULL, buffer, host, blocking);
    set_range(&command, 0, offset, size);
    return submit(queue, &command, count, events, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint count, const cl_event *events,
                          cl_event *event)
{
    struct command command = transfer(CL_COMMAND_COPY_BUFFER, from, to, NULL, false);
    set_range(&command, from_offset, to_offset, size);
    return submit(queue, &command, count, events, event);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                          size_t pattern_size, size_t offset, size_t size, cl_uint count,
                          const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_FILL_BUFFER, NULL, buffer, pattern, false);
    set_range(&command, 0, offset, size);
    command.transfer.pattern_size = pattern_size;
    return submit(queue, &command, count, events, event);
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t *buffer_origin, const size_t *host_origin,
                        const size_t *region, size_t buffer_row, size_t buffer_slice,
                        size_t host_row, size_t host_slice, void *host, cl_uint count,
                        const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_READ_BUFFER_RECT, buffer, NULL, host, blocking);
    set_region(&command, buffer_origin, host_origin, region);
    set_pitches(&command.transfer.from, buffer_row, buffer_slice);
    set_pitches(&command.transfer.to, host_row, host_slice);
    return submit(queue, &command, count, events, event);
}

static cl_int write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         const size_t *buffer_origin, const size_t *host_origin,
                         const size_t *region, size_t buffer_row, size_t buffer_slice,
                         size_t host_row, size_t host_slice, const void *host, cl_uint count,
                         const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_WRITE_BUFFER_RECT, NULL, buffer, host, blocking);
    set_region(&command, host_origin, buffer_origin, region);
    set_pitches(&command.transfer.from, host_row, host_slice);
    set_pitches(&command.transfer.to, buffer_row, buffer_slice);
    return submit(queue, &command, count, events, event);
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *region, size_t from_row,
                        size_t from_slice, size_t to_row, size_t to_slice, cl_uint count,
                        const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_COPY_BUFFER_RECT, from, to, NULL, false);
    set_region(&command, from_origin, to_origin, region);
    set_pitches(&command.transfer.from, from_row, from_slice);
    set_pitches(&command.transfer.to, to_row, to_slice);
    return submit(queue, &command, count, events, event);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                         const size_t *origin, const size_t *region, size_t row_pitch,
                         size_t slice_pitch, void *host, cl_uint count, const cl_event *events,
                         cl_event *event)
{
    struct command command = transfer(CL_COMMAND_READ_IMAGE, image, NULL, host, blocking);
    set_region(&command, origin, corner, region);
    set_pitches(&command.transfer.to, row_pitch, slice_pitch);
    return submit(queue, &command, count, events, event);
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, const void *host, cl_uint count,
                          const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_WRITE_IMAGE, NULL, image, host, blocking);
    set_region(&command, corner, origin, region);
    set_pitches(&command.transfer.from, row_pitch, slice_pitch);
    return submit(queue, &command, count, events, event);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, cl_uint count,
                         const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_COPY_IMAGE, from, to, NULL, false);
    set_region(&command, from_origin, to_origin, region);
    return submit(queue, &command, count, events, event);
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                         const size_t origin[3], const size_t region[3], cl_uint count,
                         const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_FILL_IMAGE, NULL, image, colour, false);
    set_region(&command, corner, origin, region);
    return submit(queue, &command, count, events, event);
}

static cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                   const size_t *origin, const size_t *region, size_t offset,
                                   cl_uint count, const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, buffer, NULL, false);
    set_region(&command, origin, (size_t[3]){offset}, region);
    return submit(queue, &command, count, events, event);
}

static cl_int copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                   size_t offset, const size_t *origin, const size_t *region,
                                   cl_uint count, const cl_event *events, cl_event *event)
{
    struct command command = transfer(CL_COMMAND_COPY_BUFFER_TO_IMAGE, buffer, image, NULL, false);
    set_region(&command, (size_t[3]){offset}, origin, region);
    return submit(queue, &command, count, events, event);
}

static struct command launch(cl_command_type type, cl_kernel kernel, cl_uint dimensions)
{
    return (struct command){
        .type = type,
        .launch = {kernel, dimensions, .global = {1, 1, 1}, .local = {1, 1, 1}},
    };
}

static cl_int launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                           const size_t *offset, const size_t *global, const size_t *local,
                           cl_uint count, const cl_event *events, cl_event *event)
{
    struct command command = launch(CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions);
    /* With too many dimensions a driver reads no size, so the arrays may be of any length. */
    size_t kept = dimensions <= 3 ? dimensions : 0;
    keep(&command, ABSENT_OFFSET, command.launch.offset, offset, kept);
    keep(&command, ABSENT_GLOBAL, command.launch.global, global, kept);
    keep(&command, ABSENT_LOCAL, command.launch.local, local, kept);
    return submit(queue, &command, count, events, event);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                          const cl_event *events, cl_event *event)
{
    struct command command = launch(CL_COMMAND_TASK, kernel, 1);
    command.absent = ABSENT_OFFSET;
    return submit(queue, &command, count, events, event);
}

static cl_int migrate(cl_command_queue queue, cl_uint object_count, const cl_mem *objects,
                      cl_mem_migration_flags flags, cl_uint count, const cl_event *events,
                      cl_event *event)
{
    struct command command = {.type = CL_COMMAND_MIGRATE_MEM_OBJECTS,
                              .migration = {objects, object_count, flags}};
    return submit(queue, &command, count, events, event);
}

static cl_int marker(cl_command_queue queue, cl_uint count, const cl_event *events, cl_event *event)
{
    return submit(queue, &(struct command){.type = CL_COMMAND_MARKER}, count, events, event);
}

static cl_int barrier(cl_command_queue queue, cl_uint count, const cl_event *events,
                      cl_event *event)
{
    return submit(queue, &(struct command){.type = CL_COMMAND_BARRIER}, count, events, event);
}

void command_capture(cl_icd_dispatch *table, command_sink *sink)
{
    installed_sink = sink;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueReadBufferRect = read_rect;
    table->clEnqueueWriteBufferRect = write_rect;
    table->clEnqueueCopyBufferRect = copy_rect;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueCopyImage = copy_image;
    table->clEnqueueFillImage = fill_image;
    table->clEnqueueCopyImageToBuffer = copy_image_to_buffer;
    table->clEnqueueCopyBufferToImage = copy_buffer_to_image;
    table->clEnqueueNDRangeKernel = launch_range;
    table->clEnqueueTask = launch_task;
    table->clEnqueueMigrateMemObjects = migrate;
    table->clEnqueueMarkerWithWaitList = marker;
    table->clEnqueueBarrierWithWaitList = barrier;
}
