#include "rpcd/listener/folders.h"

#include "common/file.h"
#include "common/text.h"
#include "rpcd/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define RUN_PREFIX "rpcd-run-"

static void sweep_abandoned(DIR *root)
{
    for (const struct dirent *entry; (entry = readdir(root));) {
        if (strncmp(entry->d_name, RUN_PREFIX, strlen(RUN_PREFIX)) != 0)
            continue;
        AUTO_CLOSE int fd =
            openat(dirfd(root), entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            tree_remove(dirfd(root), entry->d_name);
    }
}

static int make_run_folder(struct folders *folders)
{
    snprintf(folders->run, sizeof folders->run, "%s/" RUN_PREFIX "XXXXXX", folders->root);
    if (!mkdtemp(folders->run))
        return -errno;
    folders->lock = open(folders->run, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folders->lock < 0)
        return -errno;
    flock(folders->lock, LOCK_EX);
    return 0;
}

static int settle(struct folders *folders, const char *path)
{
    int result = file_make_directories(path, 0700);
    if (result < 0)
        return result;
    AUTO_FREE char *resolved = realpath(path, NULL);
    if (!resolved)
        return -errno;
    if ((size_t)snprintf(folders->root, sizeof folders->root, "%s", resolved) >=
        sizeof folders->root)
        return -ENAMETOOLONG;
    DIR *root = opendir(folders->root);
    if (!root)
        return -errno;
    /* Keeps another rpcd from sweeping our folder before it is locked. */
    flock(dirfd(root), LOCK_EX);
    sweep_abandoned(root);
    result = make_run_folder(folders);
    closedir(root);
    return result;
}

static int settle_for_now(struct folders *folders, struct error *error)
{
    const char *base = getenv("TMPDIR");
    AUTO_FREE char *path = text_format("%s/rpcd-XXXXXX", base && base[0] ? base : "/tmp");
    int result = path && mkdtemp(path) ? settle(folders, path) : -errno;
    if (result < 0)
        return error_set(error, result, "cannot make a cache folder: %s; name one with --cache-dir",
                         strerror(-result));
    log_warn("there is no cache folder, so compiled programs are kept only for this run; name one "
             "with --cache-dir");
    folders->temporary = true;
    return 0;
}

int folders_open(struct folders *folders, const char *root, struct error *error)
{
    *folders = (struct folders){.lock = -1};
    if (!root) {
        AUTO_FREE char *usual = file_user_path(USER_CACHE, "rpcd");
        return usual && settle(folders, usual) == 0 ? 0 : settle_for_now(folders, error);
    }
    int result = settle(folders, root);
    if (result < 0)
        return error_set(error, result, "cannot use cache folder \"%s\": %s", root,
                         strerror(-result));
    return 0;
}

void folders_close(struct folders *folders)
{
    tree_remove(AT_FDCWD, folders->temporary ? folders->root : folders->run);
    close(folders->lock);
}

static char *private_folder(const struct folders *folders, uint64_t number, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%" PRIu64, folders->run, number);
    return path;
}

int folders_add_worker(const struct folders *folders, uint64_t number, const char *key_id,
                       struct worker_setup *setup)
{
    /* With the user's name, since one user cannot use the files of another. */
    snprintf(setup->cache_folder, sizeof setup->cache_folder, "%s/programs-1/%s%s%s", folders->root,
             key_id[0] ? key_id : "insecure", setup->user[0] ? "." : "", setup->user);
    int result = file_make_directories(setup->cache_folder, 0700);
    if (result < 0)
        return result;
    return file_make_directories(private_folder(folders, number, setup->private_folder), 0700);
}

void folders_remove_worker(const struct folders *folders, uint64_t number)
{
    char path[PATH_MAX];
    tree_remove(AT_FDCWD, private_folder(folders, number, path));
}
