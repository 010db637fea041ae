#include "preload/opencl/place/piece.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "preload/opencl/link/request.h"
#include "preload/opencl/place/server.h"
#include "preload/opencl/state/memory.h"
#include "preload/opencl/state/receipt.h"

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

void *piece_allocate(const struct memory *root, struct range range)
{
    return malloc(MIN(range_size(range), MAX(PIECE_LIMIT, root->shape.row_pitch)));
}

struct command piece_command(const struct memory *root, struct range piece, cl_mem buffer,
                             void *bytes, enum direction direction)
{
    const struct shape *shape = &root->shape;
    cl_mem handle = root->object.handle;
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

static cl_int send_piece(struct memory *root, struct range piece, void *bytes,
                         enum direction direction, struct request request)
{
    struct command command = piece_command(root, piece, NULL, bytes, direction);
    request.command = &command;
    request.device = (unsigned)__builtin_ctz(root->remote.server->set->devices);
    *(direction == TO_HOST ? &request.from : &request.to) = root->remote.name;
    size_t size = range_size(piece);
    request.host = (struct box){0, size, 1, 1, size, size};
    return request_send(&root->remote.server->lane, &request);
}

cl_int piece_move_remote(struct memory *root, struct range piece, void *bytes,
                         enum direction direction, struct receipt *receipt)
{
    return send_piece(root, piece, bytes, direction, (struct request){.receipt = receipt});
}

static bool is_unchanged(struct store *store, struct memory *root, struct range piece,
                         const void *bytes)
{
    AUTO_FREE void *present = malloc(range_size(piece));
    return present && store->move(store, root, piece, present, TO_HOST) == CL_SUCCESS &&
           memcmp(present, bytes, range_size(piece)) == 0;
}

cl_int piece_store(struct store *store, struct memory *root, struct range piece, const void *bytes)
{
    /* Programs lend constant tables to buffers that a kernel could write, but never does. */
    if (memory_is_lent(root) && is_unchanged(store, root, piece, bytes))
        return CL_SUCCESS;
    return store->move(store, root, piece, (void *)bytes, FROM_HOST);
}

bool piece_digest_stored(struct store *store, struct memory *root, struct range piece,
                         uint64_t *digest)
{
    AUTO_FREE void *bytes = malloc(range_size(piece));
    if (!bytes || store->move(store, root, piece, bytes, TO_HOST) != CL_SUCCESS)
        return false;
    *digest = hash_64(bytes, range_size(piece));
    return true;
}

cl_int piece_digest_remote(struct memory *root, struct range piece, uint64_t *digest)
{
    return send_piece(root, piece, digest, TO_HOST, (struct request){.reads_digest = true});
}
