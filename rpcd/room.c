#include "rpcd/room.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define FEWEST_INODES 256

uint64_t room_in(int folder)
{
    struct stat status;
    struct statvfs disk;
    if (fstat(folder, &status) < 0 || status.st_nlink == 0 || fstatvfs(folder, &disk) < 0 ||
        disk.f_flag & (ST_RDONLY | ST_NOEXEC) || (disk.f_files && disk.f_favail < FEWEST_INODES))
        return 0;
    /* A file system with no limit, such as ramfs, counts no blocks. */
    return disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

uint64_t room_at(const char *path)
{
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return room_in(folder);
}
