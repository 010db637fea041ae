#include "rpcd/sandbox/storage.h"

#include "common/clock.h"
#include "rpcd/room.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define CHECK_INTERVAL_NS NS_PER_MS

/* A driver makes its folder only as it starts. */
#define POCL_FOLDER "pocl"
#define CUDA_FOLDER "cuda"

static struct {
    int private_folder;
    int cache;
    int contents;
    bool watching;
    uint64_t checked_ns;
} storage = {.cache = -1, .contents = -1};

int storage_open(const struct worker_setup *setup, int folders[STORAGE_FOLDERS],
                 struct error *error)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
    int own = open(setup->private_folder, flags);
    int cache = own < 0 ? -1 : open(setup->cache_folder, flags);
    int contents = storage.contents = open(setup->content_folder, flags | O_CLOEXEC);
    if (own < 0 || (cache < 0 && (cache = dup(own)) < 0))
        return error_set(error, -errno, "cannot open \"%s\": %m", setup->private_folder);
    folders[STORAGE_PRIVATE] = own;
    folders[STORAGE_CACHE] = cache;
    folders[STORAGE_CONTENTS] = contents < 0 ? own : contents;
    return 0;
}

int storage_cache(void)
{
    return storage.cache;
}

int storage_contents(void)
{
    return storage.contents;
}

static void point_at(const char *variable, int folder, const char *below)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d%s", folder, below);
    setenv(variable, path, 1);
}

static void furnish(int cache)
{
    mkdirat(cache, POCL_FOLDER, 0700);
    mkdirat(cache, CUDA_FOLDER, 0700);
}

int storage_move_in(const int folders[STORAGE_FOLDERS], struct error *error)
{
    storage.private_folder = folders[STORAGE_PRIVATE];
    storage.cache = folders[STORAGE_CACHE];
    storage.watching = true;
    point_at("TMPDIR", storage.private_folder, "");
    point_at("HOME", storage.cache, "");
    point_at("XDG_CACHE_HOME", storage.cache, "");
    point_at("POCL_CACHE_DIR", storage.cache, "/" POCL_FOLDER);
    point_at("CUDA_CACHE_PATH", storage.cache, "/" CUDA_FOLDER);
    umask(077);
    storage_check();
    if (fchdir(storage.private_folder) < 0 || mkdir("headers", 0700) < 0 || chdir("headers") < 0)
        return error_set(error, -errno, "cannot enter the worker's folder: %m");
    return 0;
}

void storage_check(void)
{
    uint64_t now = storage.watching ? clock_now_ns() : storage.checked_ns;
    if (now - storage.checked_ns < CHECK_INTERVAL_NS)
        return;
    storage.checked_ns = now;
    if (room_in(storage.cache) < ROOM_FOR_BUILDS) {
        furnish(storage.private_folder);
        dup2(storage.private_folder, storage.cache);
        storage.watching = false;
    } else if (faccessat(storage.cache, POCL_FOLDER, F_OK, 0) < 0) {
        furnish(storage.cache);
    }
}
