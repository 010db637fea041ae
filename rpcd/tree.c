#include "rpcd/tree.h"

#include "common/macros.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#define DEEPEST 256

/* A folder may have been made so that its owner cannot list it. Root needs no change of mode. */
static bool open_up(int parent, const char *name, mode_t mode)
{
    return (mode & S_IRWXU) == S_IRWXU || geteuid() == 0 ||
           fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0;
}

static void walk(int parent, const char *path, unsigned depth, tree_visitor *visit, void *context)
{
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return;
    }
    for (const struct dirent *next; (next = readdir(folder));) {
        const char *name = next->d_name;
        struct tree_entry entry = {.depth = depth};
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            fstatat(fd, name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        bool is_folder = S_ISDIR(entry.status.st_mode);
        if (is_folder && depth < DEEPEST && open_up(fd, name, entry.status.st_mode))
            walk(fd, name, depth + 1, visit, context);
        if (visit(context, &entry))
            unlinkat(fd, name, is_folder ? AT_REMOVEDIR : 0);
    }
    closedir(folder);
}

void tree_walk(int parent, const char *path, tree_visitor *visit, void *context)
{
    walk(parent, path, 0, visit, context);
}

static bool always(UNUSED void *context, UNUSED const struct tree_entry *entry)
{
    return true;
}

void tree_empty(int parent, const char *path)
{
    tree_walk(parent, path, always, NULL);
}

void tree_remove(int parent, const char *path)
{
    tree_empty(parent, path);
    unlinkat(parent, path, AT_REMOVEDIR);
}
