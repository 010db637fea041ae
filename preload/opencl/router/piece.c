#include "preload/opencl/router/piece.h"

#include <xxhash.h>

static const struct wait_list no_waits;

bool piece_next(const struct memory *root, struct range *rest, struct range *piece)
{
    const struct shape *shape = &root->shape;
    size_t size = MIN(range_size(*rest), PIECE_LIMIT);
    if (size > 0 && shape_is_image(shape)) {
        size_t row = shape->row_pitch, slice = row * shape->bounds[1];
        size = MIN(MAX(size / row, 1) * row, slice - rest->start % slice);
    }
    *piece = (struct range){rest->start, rest->start + size};
    rest->start = piece->end;
    return size > 0;
}

/* A transfer between a piece of `handle`, which is shaped like `shape`, and either `buffer` or
 * `bytes`. */
static struct command piece_command(const struct shape *shape, cl_mem handle, struct range piece,
                                    cl_mem buffer, void *bytes, enum direction direction)
{
    static const cl_command_type types[2][2][2] = {
        {{CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER},
         {CL_COMMAND_COPY_BUFFER, CL_COMMAND_COPY_BUFFER}},
        {{CL_COMMAND_READ_IMAGE, CL_COMMAND_WRITE_IMAGE},
         {CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_COMMAND_COPY_BUFFER_TO_IMAGE}},
    };
    struct command command = {.type = types[shape_is_image(shape)][buffer != NULL][direction],
                              .transfer = {.region = {range_size(piece), 1, 1}, .host = bytes}};
    struct place place = {handle, {piece.start}, 0, 0};
    if (shape_is_image(shape)) {
        size_t row = piece.start / shape->row_pitch;
        place = (struct place){handle, {0, row % shape->bounds[1], row / shape->bounds[1]}, 0, 0};
        command.transfer.region[0] = shape->bounds[0];
        command.transfer.region[1] = range_size(piece) / shape->row_pitch;
    }
    command.transfer.from = direction == TO_HOST ? place : (struct place){.memory = buffer};
    command.transfer.to = direction == TO_HOST ? (struct place){.memory = buffer} : place;
    return command;
}

static cl_int move_through_buffer(struct memory *root, cl_command_queue queue, struct range piece,
                                  void *bytes, enum direction direction)
{
    cl_int status;
    bool in = direction == FROM_HOST;
    cl_mem buffer =
        router.local.clCreateBuffer(root->context->record.handle, in ? CL_MEM_COPY_HOST_PTR : 0,
                                    range_size(piece), in ? bytes : NULL, &status);
    if (!buffer)
        return status;
    struct command copy =
        piece_command(&root->shape, root->record.handle, piece, buffer, NULL, direction);
    status = command_enqueue(&router.local, queue, &copy, no_waits, NULL);
    if (status == CL_SUCCESS)
        status = in ? router.local.clFinish(queue)
                    : router.local.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, range_size(piece),
                                                       bytes, 0, NULL, NULL);
    router.local.clReleaseMemObject(buffer);
    return status;
}

cl_int piece_move_local(struct memory *root, struct range piece, void *bytes,
                        enum direction direction)
{
    cl_command_queue queue = context_private_queue(root->context, root->context->device);
    if (!queue)
        return CL_OUT_OF_RESOURCES;
    cl_mem_flags forbidding =
        CL_MEM_HOST_NO_ACCESS |
        (direction == TO_HOST ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
    if (root->shape.flags & forbidding)
        return move_through_buffer(root, queue, piece, bytes, direction);
    struct command command =
        piece_command(&root->shape, root->record.handle, piece, NULL, bytes, direction);
    command.blocking = true;
    cl_int status = command_enqueue(&router.local, queue, &command, no_waits, NULL);
    /* A blocking write promises only that the bytes were taken, and other queues are about to look.
     */
    return status == CL_SUCCESS && direction == FROM_HOST ? router.local.clFinish(queue) : status;
}

cl_int piece_move_remote(struct memory *root, struct range piece, void *bytes,
                         enum direction direction)
{
    struct command command =
        piece_command(&root->shape, root->twin.handle, piece, NULL, bytes, direction);
    return remote_enqueue(root->twin.mirror->queue, &command, no_waits, NULL);
}

static bool is_unchanged(struct memory *root, struct range piece, const void *bytes)
{
    AUTO_FREE void *present = malloc(range_size(piece));
    return present && piece_move_local(root, piece, present, TO_HOST) == CL_SUCCESS &&
           memcmp(present, bytes, range_size(piece)) == 0;
}

cl_int piece_store(struct memory *root, struct range piece, const void *bytes)
{
    /* Programs lend constant tables to buffers that a kernel could write, but never does. */
    if (memory_is_lent(root) && is_unchanged(root, piece, bytes))
        return CL_SUCCESS;
    return piece_move_local(root, piece, (void *)bytes, FROM_HOST);
}

bool piece_digest_local(struct memory *root, struct range piece, uint64_t *digest)
{
    AUTO_FREE void *bytes = malloc(range_size(piece));
    if (!bytes || piece_move_local(root, piece, bytes, TO_HOST) != CL_SUCCESS)
        return false;
    *digest = XXH3_64bits(bytes, range_size(piece));
    return true;
}

cl_int piece_digest_remote(struct memory *root, struct range piece, uint64_t *digest)
{
    struct command command =
        piece_command(&root->shape, root->twin.handle, piece, NULL, digest, TO_HOST);
    command.transfer.reads_digest = true;
    return remote_enqueue(root->twin.mirror->queue, &command, no_waits, NULL);
}
