#include "preload/opencl/place/spill.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file.h"
#include "common/macros.h"
#include "preload/opencl/state/blocks.h"

int spill_open_file(void)
{
    /* Not /tmp, which on small boards is memory. */
    AUTO_FREE char *folder = file_user_path(USER_CACHE, "");
    if (!folder || file_make_directories(folder, 0700) < 0)
        return -1;
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

struct block *spill_create_block(size_t size)
{
    /* A full disk must show now, and not as SIGBUS later. */
    AUTO_CLOSE int fd = spill_open_file();
    if (fd < 0 || posix_fallocate(fd, 0, (off_t)size) != 0)
        return NULL;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return mapping == MAP_FAILED ? NULL : block_adopt_spilled(mapping, size);
}
