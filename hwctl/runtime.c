#include "hwctl/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define SYSTEM_BASE "/run/eoffload"

/* FNV-1a. Every release must find the same folder, so this may never change. */
static uint64_t hash_path(const char *path)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * UINT64_C(0x100000001b3);
    return hash;
}

static void locate_base(uid_t user, struct runtime *runtime)
{
    char login_folder[32];
    snprintf(login_folder, sizeof login_folder, "/run/user/%u", user);
    struct stat status;
    if (user == 0 && (access(SYSTEM_BASE, F_OK) == 0 || access("/run", W_OK) == 0))
        snprintf(runtime->base, sizeof runtime->base, SYSTEM_BASE);
    else if (stat(login_folder, &status) == 0 && status.st_uid == user)
        snprintf(runtime->base, sizeof runtime->base, "%s/eoffload", login_folder);
    else
        snprintf(runtime->base, sizeof runtime->base, "/tmp/eoffload-%u", user);
}

void runtime_locate(const char *sysfs, uid_t user, struct runtime *runtime)
{
    *runtime = (struct runtime){.address.sun_family = AF_UNIX};
    locate_base(user, runtime);
    char name[24] = "sys";
    if (strcmp(sysfs, "/sys") != 0)
        snprintf(name, sizeof name, "tree-%016" PRIx64, hash_path(sysfs));
    snprintf(runtime->folder, sizeof runtime->folder, "%s/%s", runtime->base, name);
    snprintf(runtime->address.sun_path, sizeof runtime->address.sun_path, "%s/socket",
             runtime->folder);
}

static int create_folder(const char *path, struct error *error)
{
    /* Other users must reach root's socket. */
    struct stat status;
    if ((mkdir(path, geteuid() == 0 ? 0755 : 0700) < 0 && errno != EEXIST) ||
        lstat(path, &status) < 0)
        return error_set(error, -errno, "cannot create %s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 022))
        return error_set(error, -EPERM, "%s is not a folder that only user %u can write; remove it",
                         path, geteuid());
    return 0;
}

int runtime_create(const struct runtime *runtime, struct error *error)
{
    int result = create_folder(runtime->base, error);
    return result < 0 ? result : create_folder(runtime->folder, error);
}
