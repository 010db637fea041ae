#include "rpcd/listener/workspace.h"

#include "common/file.h"
#include "common/text.h"
#include "rpcd/room.h"
#include "rpcd/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#define PREFIX "rpcd-run-"
#define OWN "own"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* The best first, and then NULL. */
static const char *place_at(size_t index)
{
    return (const char *[]){"/dev/shm", file_temporary_folder(), "/var/tmp", NULL}[index];
}

/* A folder gets its contents only once it is locked. */
static bool is_abandoned(int folder)
{
    struct stat status;
    return fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
           faccessat(folder, OWN, F_OK, 0) == 0 && flock(folder, LOCK_EX | LOCK_NB) == 0;
}

static void sweep(const char *path)
{
    DIR *place = opendir(path);
    if (!place)
        return;
    for (const struct dirent *entry; (entry = readdir(place));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        AUTO_CLOSE int folder = openat(dirfd(place), entry->d_name, FOLDER_FLAGS);
        if (folder >= 0 && is_abandoned(folder))
            tree_remove(dirfd(place), entry->d_name);
    }
    closedir(place);
}

void workspace_sweep(void)
{
    for (size_t i = 0; place_at(i); i++)
        sweep(place_at(i));
}

const char *workspace_place(void)
{
    for (size_t i = 0; place_at(i); i++) {
        if (room_at(place_at(i)) >= ROOM_FOR_BUILDS && access(place_at(i), W_OK) == 0)
            return place_at(i);
    }
    return NULL;
}

int workspace_create(struct workspace *workspace, char own[PATH_MAX])
{
    const char *place = workspace_place();
    if (!place)
        return -ENOSPC;
    AUTO_FREE char *path = text_format("%s/" PREFIX "XXXXXX", place);
    if (!path || !mkdtemp(path))
        return -errno;
    workspace->path = TAKE(path);
    workspace->lock = open(workspace->path, FOLDER_FLAGS);
    if (workspace->lock < 0 || flock(workspace->lock, LOCK_EX | LOCK_NB) < 0 ||
        mkdirat(workspace->lock, OWN, 0700) < 0)
        return -errno;
    return snprintf(own, PATH_MAX, "%s/" OWN, workspace->path) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

bool workspace_is_usable(const struct workspace *workspace)
{
    return room_in(workspace->lock) >= ROOM_FOR_BUILDS;
}

void workspace_destroy(struct workspace *workspace)
{
    if (!workspace->path)
        return;
    tree_remove(AT_FDCWD, workspace->path);
    cleanup_close(&workspace->lock);
    free(TAKE(workspace->path));
}
