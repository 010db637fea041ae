#include "common/folder.h"

#include "common/array.h"
#include "common/macros.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct stored_file {
    char *name;
    struct timespec used;
    uint64_t size;
};

static int compare_newest_first(const void *first, const void *second)
{
    const struct timespec *a = &((const struct stored_file *)first)->used;
    const struct timespec *b = &((const struct stored_file *)second)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? 1 : -1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

void folder_trim(const char *folder, uint64_t most_bytes, size_t most_files)
{
    DIR *directory = opendir(folder);
    if (!directory)
        return;
    AUTO_FREE struct stored_file *files = NULL;
    size_t count = 0, capacity = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct stat status;
        if (fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && ARRAY_RESERVE(files, capacity, count + 1) == 0)
            files[count++] = (struct stored_file){strdup(entry->d_name), status.st_mtim,
                                                  (uint64_t)status.st_size};
    }
    if (count)
        qsort(files, count, sizeof *files, compare_newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += files[i].size;
        if ((total > most_bytes || i >= most_files) && files[i].name)
            unlinkat(dirfd(directory), files[i].name, 0);
        free(files[i].name);
    }
    closedir(directory);
}
