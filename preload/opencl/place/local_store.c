/* The store of local devices: the program's own objects, whatever their host-access flags. */
#include "common/macros.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/state/job.h"

/* For less, a copy is quicker than the driver's two commands. */
#define SMALLEST_MAPPED (256 * KIB)

static const struct wait_list no_waits;

static cl_int move_through_buffer(struct local *local, struct memory *root, cl_command_queue queue,
                                  struct range piece, void *bytes, enum direction direction)
{
    cl_int status;
    bool in = direction == FROM_HOST;
    cl_mem buffer = local_driver.clCreateBuffer(local->context, in ? CL_MEM_COPY_HOST_PTR : 0,
                                                range_size(piece), in ? bytes : NULL, &status);
    if (!buffer)
        return status;
    struct command copy = piece_command(root, piece, buffer, NULL, direction);
    status = command_enqueue(&local_driver, queue, &copy, no_waits, NULL);
    if (status == CL_SUCCESS)
        status = in ? local_driver.clFinish(queue)
                    : local_driver.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, range_size(piece),
                                                       bytes, 0, NULL, NULL);
    local_driver.clReleaseMemObject(buffer);
    return status;
}

static cl_int move(struct store *store, struct memory *root, struct range piece, void *bytes,
                   enum direction direction)
{
    struct local *local = CONTAINER_OF(store, struct local, store);
    cl_command_queue queue = local_private_queue(local, local->device);
    if (!queue)
        return CL_OUT_OF_RESOURCES;
    cl_mem_flags forbidding =
        CL_MEM_HOST_NO_ACCESS |
        (direction == TO_HOST ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
    if (root->shape.flags & forbidding)
        return move_through_buffer(local, root, queue, piece, bytes, direction);

    struct command command = piece_command(root, piece, NULL, bytes, direction);
    command.blocking = true;
    cl_int status = command_enqueue(&local_driver, queue, &command, no_waits, NULL);
    /* A blocking write promises only that the bytes were taken, and other queues are about to look.
     */
    return status == CL_SUCCESS && direction == FROM_HOST ? local_driver.clFinish(queue) : status;
}

static cl_int transfer(struct store *store, const struct job *job)
{
    cl_command_queue queue =
        local_private_queue(CONTAINER_OF(store, struct local, store), job->device);
    struct command command = job->command;
    command.blocking = true;
    return queue ? command_enqueue(&local_driver, queue, &command, no_waits, NULL)
                 : CL_OUT_OF_RESOURCES;
}

static char *map(struct store *store, struct memory *root, struct range range)
{
    struct local *local = CONTAINER_OF(store, struct local, store);
    if (range_size(range) < SMALLEST_MAPPED || shape_is_image(&root->shape) ||
        memory_is_lent(root) ||
        root->shape.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))
        return NULL;
    cl_command_queue queue = local_private_queue(local, local->device);
    return queue ? local_driver.clEnqueueMapBuffer(queue, root->object.handle, CL_TRUE, CL_MAP_READ,
                                                   range.start, range_size(range), 0, NULL, NULL,
                                                   NULL)
                 : NULL;
}

static void unmap(struct store *store, struct memory *root, char *bytes)
{
    struct local *local = CONTAINER_OF(store, struct local, store);
    cl_command_queue queue = local_private_queue(local, local->device);
    local_driver.clEnqueueUnmapMemObject(queue, root->object.handle, bytes, 0, NULL, NULL);
    local_driver.clFinish(queue);
}

struct store local_store(void)
{
    return (struct store){.move = move, .transfer = transfer, .map = map, .unmap = unmap};
}

cl_mem local_create_like(struct local *local, const struct memory *memory, cl_mem parent)
{
    const struct shape *shape = &memory->shape;
    cl_mem_flags flags = shape->flags & SHAPE_KERNEL_ACCESS;
    if (shape_is_image(shape)) {
        cl_image_desc description = shape_describe_image(shape);
        description.buffer = parent;
        description.image_row_pitch = memory->view_row_pitch;
        return local_driver.clCreateImage(local->context, flags, &shape->format, &description, NULL,
                                          NULL);
    }
    if (!parent)
        return local_driver.clCreateBuffer(local->context, flags, shape->size, NULL, NULL);
    return local_driver.clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION,
                                          &(cl_buffer_region){shape->offset, shape->size}, NULL);
}
