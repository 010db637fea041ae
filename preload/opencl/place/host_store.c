/* The store of server devices: a block for each root, from the first time that it holds anything.
 */
#include <stdatomic.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/place/spill.h"
#include "preload/opencl/state/blocks.h"
#include "preload/opencl/state/job.h"

/* A mapping for each small object would run into the kernel's limit on their number. */
#define SMALLEST_SPILLED (256 * KIB)

static struct {
    size_t bound;
    atomic_size_t used;
} in_memory, in_files;

void host_store_bound(size_t bytes, size_t spilled_bytes)
{
    in_memory.bound = bytes;
    in_files.bound = spilled_bytes;
}

static bool reserve(struct memory *root)
{
    size_t size = root->shape.size;
    if (root->stored)
        return true;
    if (in_memory.used + size <= in_memory.bound / (size < SMALLEST_SPILLED ? 1 : 2))
        root->stored = block_create_zeroed(size);
    else if (in_files.used + size <= in_files.bound)
        root->stored = spill_create_block(size);
    if (root->stored)
        (root->stored->is_spilled ? &in_files : &in_memory)->used += size;
    return root->stored != NULL;
}

void host_store_discard(struct memory *root)
{
    if (root->stored)
        (root->stored->is_spilled ? &in_files : &in_memory)->used -= root->shape.size;
    block_free(TAKE(root->stored));
}

static void copy(const struct memory *root, size_t offset, size_t size, void *host,
                 enum direction direction)
{
    if (direction == FROM_HOST)
        memcpy(root->stored->bytes + offset, host, size);
    else if (root->stored)
        memcpy(host, root->stored->bytes + offset, size);
    else
        memset(host, 0, size);
}

static cl_int move(UNUSED struct store *store, struct memory *root, struct range piece, void *bytes,
                   enum direction direction)
{
    if (direction == FROM_HOST && !reserve(root))
        return CL_OUT_OF_HOST_MEMORY;
    copy(root, piece.start, range_size(piece), bytes, direction);
    block_rest(root->stored);
    return CL_SUCCESS;
}

static cl_int transfer(UNUSED struct store *store, const struct job *job)
{
    const struct command *command = &job->command;
    const struct memory *memory = job->uses[0].memory;
    bool is_read = command_is_read(command);
    if (!is_read && !reserve(memory->root))
        return CL_OUT_OF_HOST_MEMORY;

    struct box own = is_read ? command_box(command, &command->transfer.from, &memory->shape, NULL)
                             : command_box(command, &command->transfer.to, NULL, &memory->shape);
    for (size_t done = 0, size, host_size; done < box_bytes(&own); done += size) {
        size_t offset = memory->shape.offset + box_run(&own, done, &size);
        char *host = (char *)command->transfer.host + box_run(&job->host, done, &host_size);
        size = MIN(MIN(size, host_size), PIECE_LIMIT);
        copy(memory->root, offset, size, host, is_read ? TO_HOST : FROM_HOST);
        if (size == PIECE_LIMIT)
            block_rest(memory->root->stored);
    }
    block_rest(memory->root->stored);
    return CL_SUCCESS;
}

static char *map(UNUSED struct store *store, struct memory *root, struct range range)
{
    return root->stored ? root->stored->bytes + range.start : NULL;
}

static void unmap(UNUSED struct store *store, struct memory *root, UNUSED char *bytes)
{
    block_rest(root->stored);
}

struct store host_store = {move, transfer, map, unmap, reserve};
