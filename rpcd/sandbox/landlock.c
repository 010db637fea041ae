#include "rpcd/sandbox/landlock.h"

#include "common/macros.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Under version 1 no file can move to another folder, which compilers' caches rely on. */
#define OLDEST_VERSION 2

/* Spelled out, since the build machine's headers may be older than the kernel that runs this. */
#define ACCESS_OF_VERSION_2 ((UINT64_C(1) << 14) - 1)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14) /* version 3 */
#define TCP_BIND_AND_CONNECT 3              /* version 4 */
#define SCOPE_SOCKETS_AND_SIGNALS 3         /* version 6 */

struct ruleset_attributes {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

#define ACCESS_READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE)

static long version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool landlock_available(void)
{
    return version() >= OLDEST_VERSION;
}

/* A rule that cannot be added only leaves the worker with less. */
static void allow(int ruleset, int fd, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void allow_path(int ruleset, const char *path, uint64_t access)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    allow(ruleset, fd, access);
}

/* Rules follow the inode, and a private file beside a key file may be about to replace it. */
static void allow_reading(int ruleset, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || S_ISLNK(status.st_mode))
        return;
    if (!S_ISREG(status.st_mode) || status.st_mode & S_IROTH)
        allow(ruleset, fd, ACCESS_READ);
}

enum visibility {
    VISIBLE,
    PARTLY_HIDDEN,
    HIDDEN
};

static enum visibility visibility_of(const char *path, char *const *hidden)
{
    enum visibility found = VISIBLE;
    size_t length = strlen(path);
    for (; *hidden; hidden++) {
        if (strcmp(*hidden, path) == 0)
            return HIDDEN;
        if (strncmp(*hidden, path, length) == 0 && (*hidden)[length] == '/')
            found = PARTLY_HIDDEN;
    }
    return found;
}

/* Landlock can only allow, so a path is hidden by allowing everything beside the way to it.
 * `folder` is "" for the root. */
static void allow_around(int ruleset, const char *folder, char *const *hidden)
{
    DIR *entries = opendir(folder[0] ? folder : "/");
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        AUTO_FREE char *path = text_format("%s/%s", folder, entry->d_name);
        enum visibility visibility = path ? visibility_of(path, hidden) : HIDDEN;
        if (visibility == VISIBLE)
            allow_reading(ruleset, path);
        else if (visibility == PARTLY_HIDDEN)
            allow_around(ruleset, path, hidden);
    }
    closedir(entries);
}

int landlock_confine(char *const *hidden, const int *own, size_t own_count)
{
    long known = version();
    struct ruleset_attributes attributes = {
        .files = ACCESS_OF_VERSION_2 | (known >= 3 ? ACCESS_TRUNCATE : 0),
        .network = known >= 4 ? TCP_BIND_AND_CONNECT : 0,
        .scopes = known >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    AUTO_CLOSE int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0)
        return -errno;

    allow_around(ruleset, "", hidden);
    allow_path(ruleset, "/", LANDLOCK_ACCESS_FS_READ_DIR);
    /* GPUs, and the names of threads. */
    allow_path(ruleset, "/dev", LANDLOCK_ACCESS_FS_WRITE_FILE);
    allow_path(ruleset, "/proc/self",
               attributes.files & (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE));
    for (size_t i = 0; i < own_count; i++)
        allow(ruleset, own[i], attributes.files);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) < 0 ? -errno : 0;
}
