#include "rpcd/sandbox/sandbox.h"

#include "rpcd/sandbox/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MOST_GROUPS 64

enum {
    PRIVATE,
    CACHE,
    FOLDER_COUNT
};

struct account {
    uid_t uid;
    gid_t gid;
    gid_t groups[MOST_GROUPS + 2];
    int group_count;
};

static int look_up(const char *user, struct account *account, struct error *error)
{
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return error_set(error, -ENOENT, "there is no user \"%s\"; name one with --user", user);
    *account = (struct account){entry->pw_uid, entry->pw_gid, .group_count = MOST_GROUPS};
    getgrouplist(user, account->gid, account->groups, &account->group_count);
    account->group_count = MIN(account->group_count, MOST_GROUPS);

    static const char *const gpu_groups[] = {"render", "video"};
    for (size_t i = 0; i < ARRAY_SIZE(gpu_groups); i++) {
        const struct group *group = getgrnam(gpu_groups[i]);
        if (group)
            account->groups[account->group_count++] = group->gr_gid;
    }
    return 0;
}

static int hand_over(const int *folders, const struct account *account, struct error *error)
{
    for (size_t i = 0; i < FOLDER_COUNT; i++) {
        if (fchown(folders[i], account->uid, account->gid) < 0)
            return error_set(error, -errno,
                             "cannot give the worker's folders to user %u: %m; see --user and "
                             "--cache-dir",
                             account->uid);
    }
    return 0;
}

static int become(const struct account *account, struct error *error)
{
    if (setgroups((size_t)account->group_count, account->groups) < 0 || setgid(account->gid) < 0 ||
        setuid(account->uid) < 0)
        return error_set(error, -errno, "cannot become user %u: %m; see --user", account->uid);
    return 0;
}

static int renounce_privileges(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    /* A change of user clears the last two. */
    if (syscall(SYS_capset, &header, none) < 0 || setrlimit(RLIMIT_CORE, &(struct rlimit){0}) < 0 ||
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
        return error_set(error, -errno, "cannot give up privileges: %m");
    return 0;
}

/* By descriptor, because the worker's user may not be allowed along the folder's real path. */
static void point_at(const char *variable, int folder, const char *below)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d%s", folder, below);
    setenv(variable, path, 1);
}

static int move_in(const int *folders, struct error *error)
{
    point_at("TMPDIR", folders[PRIVATE], "");
    point_at("HOME", folders[CACHE], "");
    point_at("XDG_CACHE_HOME", folders[CACHE], "");
    point_at("POCL_CACHE_DIR", folders[CACHE], "/pocl");
    point_at("CUDA_CACHE_PATH", folders[CACHE], "/cuda");
    umask(077);
    if (fchdir(folders[PRIVATE]) < 0 || mkdir("headers", 0700) < 0 || chdir("headers") < 0)
        return error_set(error, -errno, "cannot enter the worker's folder: %m");
    return 0;
}

/* Root may need its rights to find the paths, so this comes before the change of user. */
static int confine(char *const *hidden, const int *folders, struct error *error)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_set(error, -errno, "cannot forgo new privileges: %m");
    int result = landlock_available() ? landlock_confine(hidden, folders, FOLDER_COUNT) : 0;
    if (result < 0)
        return error_set(error, result, "cannot confine the worker: %s", strerror(-result));
    return 0;
}

int sandbox_enter(const struct worker_setup *setup, char *const *hidden, struct error *error)
{
    /* They stay open for good, also in the programs that a driver runs, such as a linker. */
    int folders[FOLDER_COUNT];
    const char *paths[] = {[PRIVATE] = setup->private_folder, [CACHE] = setup->cache_folder};
    for (size_t i = 0; i < FOLDER_COUNT; i++) {
        folders[i] = open(paths[i], O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
        if (folders[i] < 0)
            return error_set(error, -errno, "cannot open \"%s\": %m", paths[i]);
    }

    struct account account = {0};
    int result = setup->user[0] ? look_up(setup->user, &account, error) : 0;
    bool changes_user = result == 0 && setup->user[0] && account.uid != geteuid();
    if (changes_user)
        result = hand_over(folders, &account, error);
    if (result == 0)
        result = confine(hidden, folders, error);
    if (result == 0 && changes_user)
        result = become(&account, error);
    if (result == 0)
        result = renounce_privileges(error);
    return result < 0 ? result : move_in(folders, error);
}

bool sandbox_exposes(char *const *hidden)
{
    for (; *hidden; hidden++) {
        AUTO_CLOSE int fd = open(*hidden, O_RDONLY | O_CLOEXEC);
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    }
    return false;
}
