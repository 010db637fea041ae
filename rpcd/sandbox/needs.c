#include "rpcd/sandbox/needs.h"

#include "common/file.h"
#include "common/text.h"
#include "rpcd/sandbox/landlock.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <paths.h>
#include <string.h>

static const char *const system_folders[] = {
    "/usr",   "/etc",    "/opt",       "/lib",       "/lib32",
    "/lib64", "/libx32", "/bin",       "/sbin",      "/sys",
    "/proc",  "/vendor", "/nix/store", "/gnu/store", "/run/opengl-driver",
};

/* In /dev. The rest of it is a person's terminals, cameras, disks and shared memory. */
static const char *const devices[] = {
    "null", "zero",     "full",    "random", "urandom", "dri",  "accel",
    "kfd",  "nvidia*",  "nvhost*", "nvgpu",  "nvmap",   "dxg",  "mali*",
    "ump*", "dma_heap", "ion",     "kgsl*",  "galcore", "pvr*",
};

struct needs {
    int rules;
    char *const *hidden;
};

typedef void path_visitor(const struct needs *needs, const char *path);

static void visit_matches(const struct needs *needs, const char *folder,
                          const char *const *patterns, size_t count, path_visitor *visit)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        for (size_t i = 0; i < count; i++) {
            if (fnmatch(patterns[i], entry->d_name, 0) != 0)
                continue;
            AUTO_FREE char *path = text_format("%s/%s", folder, entry->d_name);
            if (path)
                visit(needs, path);
        }
    }
    closedir(entries);
}

static void allow_path(const struct needs *needs, const char *path)
{
    landlock_allow(needs->rules, path, needs->hidden);
}

static void allow_device(const struct needs *needs, const char *path)
{
    landlock_allow_devices(needs->rules, path);
}

/* PREFIX/lib, where a driver that was installed has all its parts. */
static bool is_installation(const char *folder)
{
    return (fnmatch("*/lib", folder, 0) == 0 || fnmatch("*/lib64", folder, 0) == 0) &&
           strcmp(folder, "/var/lib") != 0;
}

static void allow_installation(const struct needs *needs, const char *folder)
{
    allow_path(needs, folder);
    /* Not all of share: that of ~/.local holds a person's data. */
    static const char *const data[] = {"pocl", "clc"};
    AUTO_FREE char *share = text_format("%s/../share", folder);
    if (share)
        visit_matches(needs, share, data, ARRAY_SIZE(data), allow_path);
}

/* Any other folder may be a home or a project, of which only the libraries are the driver's. */
static void allow_library_folder(const struct needs *needs, const char *path)
{
    static const char *const libraries[] = {"*.so", "*.so.[0-9]*"};
    AUTO_FREE char *folder = realpath(path, NULL);
    if (!folder || strncmp(folder, "/usr/lib", strlen("/usr/lib")) == 0)
        return;
    visit_matches(needs, folder, libraries, ARRAY_SIZE(libraries), allow_path);
    if (is_installation(folder) || is_installation(dirname(folder)))
        allow_installation(needs, folder);
}

static void allow_library(const struct needs *needs, const char *path)
{
    /* A bare name is found in the system's folders or in LD_LIBRARY_PATH. */
    AUTO_FREE char *library = path[0] == '/' ? realpath(path, NULL) : NULL;
    if (!library)
        return;
    allow_path(needs, library);
    allow_library_folder(needs, dirname(library));
}

static void allow_icd_file(const struct needs *needs, const char *path)
{
    AUTO_FREE char *text = NULL;
    allow_path(needs, path);
    if (file_read(path, 4 * KIB, &text, NULL) == 0)
        allow_library(needs, text_trim(text));
}

/* A folder of .icd files, one such file, or a library. */
static void allow_vendors(const struct needs *needs, const char *path)
{
    static const char *const pattern = "*.icd";
    AUTO_FREE char *inside = text_format("%s/.", path);
    if (inside && access(inside, F_OK) == 0) {
        landlock_allow_listing(needs->rules, path);
        visit_matches(needs, path, &pattern, 1, allow_icd_file);
    } else if (fnmatch(pattern, path, 0) == 0) {
        allow_icd_file(needs, path);
    } else {
        allow_library(needs, path);
    }
}

/* A relative path means nothing to a worker, which changes folder. */
static void visit_variable(const struct needs *needs, const char *name, const char *separators,
                           path_visitor *visit)
{
    const char *value = getenv(name);
    AUTO_FREE char *list = value ? strdup(value) : NULL;
    for (char *rest = list, *path; (path = strsep(&rest, separators));) {
        if (path[0] == '/')
            visit(needs, path);
    }
}

void needs_allow(int rules, char *const *hidden)
{
    const struct needs needs = {rules, hidden};
    for (size_t i = 0; i < ARRAY_SIZE(system_folders); i++)
        allow_path(&needs, system_folders[i]);
    visit_matches(&needs, "/dev", devices, ARRAY_SIZE(devices), allow_device);

    allow_vendors(&needs, "/etc/OpenCL/vendors");
    visit_variable(&needs, "OPENCL_VENDOR_PATH", "", allow_vendors);
    visit_variable(&needs, "OCL_ICD_VENDORS", "", allow_vendors);
    visit_variable(&needs, "OCL_ICD_FILENAMES", ":", allow_library);
    visit_variable(&needs, "OPENCL_LAYERS", ":", allow_library);
    visit_variable(&needs, "LD_PRELOAD", ": ", allow_library);
    visit_variable(&needs, "LD_LIBRARY_PATH", ":;", allow_library_folder);
}

void needs_trim_search_path(void)
{
    const char *value = getenv("PATH");
    AUTO_FREE char *list = value ? strdup(value) : NULL;
    AUTO_FREE char *trimmed = malloc((list ? strlen(list) + 1 : 0) + sizeof _PATH_DEFPATH);
    if (!trimmed)
        return;
    char *end = trimmed;
    for (char *rest = list, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_CLOSE int fd = folder[0] == '/' ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0)
            end = stpcpy(stpcpy(end, folder), ":");
    }
    memcpy(end, _PATH_DEFPATH, sizeof _PATH_DEFPATH);
    setenv("PATH", trimmed, 1);
}
