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
#define ACCESS_DEVICE (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE)

static long version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool landlock_available(void)
{
    return version() >= OLDEST_VERSION;
}

static uint64_t all_file_access(void)
{
    return ACCESS_OF_VERSION_2 | (version() >= 3 ? ACCESS_TRUNCATE : 0);
}

int landlock_open(void)
{
    struct ruleset_attributes attributes = {
        .files = all_file_access(),
        .network = version() >= 4 ? TCP_BIND_AND_CONNECT : 0,
        .scopes = version() >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    int rules = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    return rules < 0 ? -errno : rules;
}

static void allow(int rules, int fd, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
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

/*
 * Landlock can only allow, so a path is hidden by allowing everything beside the way to it. Rules
 * follow the inode, and a private file there may be about to replace a key file, so such a file
 * stays closed unless it was `named`.
 */
static void allow_around(int rules, const char *path, bool named, char *const *hidden)
{
    AUTO_CLOSE int fd = open(path[0] ? path : "/", O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    enum visibility visibility = visibility_of(path, hidden);
    if (visibility == HIDDEN || fd < 0 || fstat(fd, &status) < 0)
        return;
    if (S_ISCHR(status.st_mode) && named)
        allow(rules, fd, ACCESS_DEVICE);
    else if (S_ISREG(status.st_mode) && (named || status.st_mode & S_IROTH))
        allow(rules, fd, ACCESS_READ);
    else if (S_ISDIR(status.st_mode) && visibility == VISIBLE)
        allow(rules, fd, ACCESS_READ | LANDLOCK_ACCESS_FS_READ_DIR);

    DIR *entries = visibility == PARTLY_HIDDEN ? opendir(path[0] ? path : "/") : NULL;
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        AUTO_FREE char *below = text_format("%s/%s", path, entry->d_name);
        if (below && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            allow_around(rules, below, false, hidden);
    }
    closedir(entries);
}

void landlock_allow(int rules, const char *path, char *const *hidden)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    if (resolved)
        allow_around(rules, resolved[1] ? resolved : "", true, hidden);
}

void landlock_allow_devices(int rules, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0)
        allow(rules, fd,
              ACCESS_DEVICE | (S_ISDIR(status.st_mode) ? LANDLOCK_ACCESS_FS_READ_DIR : 0));
}

void landlock_allow_listing(int rules, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    allow(rules, fd, LANDLOCK_ACCESS_FS_READ_DIR);
}

void landlock_allow_own(int rules, int folder)
{
    allow(rules, folder, all_file_access());
}

int landlock_enforce(int rules)
{
    /* Drivers name their threads there, and NVIDIA's fails if it cannot. The descriptor is never
     * closed: procfs would drop the inode, and the rule with it, when memory is short. */
    int self = open("/proc/self", O_PATH | O_CLOEXEC);
    allow(rules, self, all_file_access() & (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE));
    return syscall(SYS_landlock_restrict_self, rules, 0) < 0 ? -errno : 0;
}
