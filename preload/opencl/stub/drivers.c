#include "preload/opencl/stub/drivers.h"

#include "common/macros.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool in_linker_cache(const char *name)
{
    AUTO_CLOSE int fd = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return true;
    size_t size = (size_t)status.st_size;
    void *cache = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (cache == MAP_FAILED)
        return true;
    /* A name that the cache has with a version after it may be a link that it does not list. */
    bool found = memmem(cache, size, name, strlen(name));
    munmap(cache, size);
    return found;
}

/* LD_LIBRARY_PATH and the system's folders, as the dynamic linker has them. */
static bool in_search_path(void *program, const char *name)
{
    Dl_serinfo sizes;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) != 0)
        return true;
    AUTO_FREE Dl_serinfo *search = malloc(MAX(sizes.dls_size, sizeof sizes));
    if (!search || dlinfo(program, RTLD_DI_SERINFO, memcpy(search, &sizes, sizeof sizes)) != 0)
        return true;
    const Dl_serpath *folders = search->dls_serpath;
    char path[PATH_MAX];
    for (unsigned i = 0; i < search->dls_cnt; i++) {
        if (snprintf(path, sizeof path, "%s/%s", folders[i].dls_name, name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static bool library_exists(const char *name)
{
    if (strchr(name, '/'))
        return strchr(name, '$') || access(name, F_OK) == 0;
    void *program = dlopen(NULL, RTLD_LAZY);
    if (!program)
        return true;
    bool found = in_search_path(program, name) || in_linker_cache(name);
    dlclose(program);
    return found;
}

static bool names_a_library(int folder, const char *file)
{
    const char *dot = strrchr(file, '.');
    if (!dot || strcmp(dot, ".icd") != 0)
        return false;
    char name[PATH_MAX] = {0};
    AUTO_CLOSE int fd = openat(folder, file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, name, sizeof name - 1) <= 0)
        return false;
    name[strcspn(name, "\r\n")] = '\0';
    return library_exists(name);
}

bool drivers_exist(const char *vendors)
{
    const char *named = secure_getenv("OCL_ICD_FILENAMES");
    if (named && *named)
        return true;
    const char *path = vendors ? vendors : secure_getenv("OPENCL_VENDOR_PATH");
    DIR *folder = opendir(path && *path ? path : "/etc/OpenCL/vendors");
    if (!folder) /* The variable may also name one .icd file, or one library. */
        return vendors && (errno != ENOENT || !strchr(vendors, '/'));
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(folder));)
        found = names_a_library(dirfd(folder), entry->d_name);
    closedir(folder);
    return found;
}
