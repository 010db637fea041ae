#include "preload/opencl/place/unstored.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/place/spill.h"
#include "preload/opencl/state/memory.h"

bool unstored_keep(struct memory *root, struct range piece, const void *bytes)
{
    struct descriptor *file = &root->coherence.unstored_file;
    if (!descriptor_is_open(file)) {
        int fd = root->coherence.unstored.count ? -1 : spill_open_file();
        if (fd < 0 && root->coherence.unstored.count == 0)
            fd = memfd_create("eoffload-results", MFD_CLOEXEC);
        if (fd < 0 || descriptor_adopt(file, fd) < 0)
            return false;
    }
    return lseek(file->fd, (off_t)piece.start, SEEK_SET) >= 0 &&
           file_write_all(file->fd, bytes, range_size(piece)) == 0 &&
           range_set_add(&root->coherence.unstored, piece) == 0;
}

static cl_int store_piece(struct store *store, struct memory *root, struct range piece)
{
    const struct descriptor *file = &root->coherence.unstored_file;
    size_t size = range_size(piece);
    AUTO_FREE void *bytes = malloc(size);
    if (!bytes || !descriptor_is_open(file) ||
        pread(file->fd, bytes, size, (off_t)piece.start) != (ssize_t)size)
        return CL_OUT_OF_HOST_MEMORY;
    return piece_store(store, root, piece, bytes);
}

cl_int unstored_store(struct store *store, struct memory *root)
{
    struct range_set *waiting = &root->coherence.unstored;
    while (waiting->count) {
        struct range rest = waiting->ranges[0], piece;
        piece_next(root, &rest, &piece);
        cl_int status = store_piece(store, root, piece);
        if (status != CL_SUCCESS)
            return status;
        range_set_remove(waiting, piece); /* splits no range, so it cannot fail */
        if (waiting->count == 0)
            descriptor_close(&root->coherence.unstored_file);
    }
    return CL_SUCCESS;
}
