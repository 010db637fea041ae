#include "rpcd/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define DEEPEST 256

static void empty(int parent, const char *path, unsigned depth)
{
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || unlinkat(fd, name, 0) == 0)
            continue;
        if (depth < DEEPEST)
            empty(fd, name, depth + 1);
        unlinkat(fd, name, AT_REMOVEDIR);
    }
    closedir(folder);
}

void tree_empty(int parent, const char *path)
{
    empty(parent, path, 0);
}

void tree_remove(int parent, const char *path)
{
    tree_empty(parent, path);
    unlinkat(parent, path, AT_REMOVEDIR);
}
