#include "rpcd/sandbox/sandbox.h"

#include "rpcd/sandbox/landlock.h"
#include "rpcd/sandbox/needs.h"
#include "rpcd/sandbox/storage.h"
#include "rpcd/sandbox/syscalls.h"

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
    for (size_t i = 0; i < STORAGE_FOLDERS; i++) {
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

/* Whoever can read a terminal sees what is typed there. */
static void stop_reading_terminal(void)
{
    if (!isatty(STDERR_FILENO))
        return;
    AUTO_CLOSE int fd = open("/proc/self/fd/2", O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        dup2(fd, STDERR_FILENO);
}

/* A home may lie within a system folder. That of a system account is not its own. */
static char *find_home(void)
{
    const char *home = getenv("HOME");
    struct stat status;
    bool is_own = home && stat(home, &status) == 0 && status.st_uid == geteuid();
    return is_own ? realpath(home, NULL) : NULL;
}

static int restrict_files(const struct sandbox_paths *paths, const int *folders)
{
    AUTO_CLOSE int rules = landlock_open();
    if (rules < 0)
        return rules;
    size_t count = 0;
    while (paths->hidden[count])
        count++;
    AUTO_FREE char *home = find_home();
    AUTO_FREE char **with_home = calloc(count + 2, sizeof *with_home);
    if (!with_home)
        return -ENOMEM;
    memcpy(with_home, paths->hidden, count * sizeof *with_home);
    with_home[count] = home;

    needs_allow(rules, with_home);
    for (char *const *path = paths->allowed; *path; path++)
        landlock_allow(rules, *path, paths->hidden);
    for (size_t i = 0; i < STORAGE_FOLDERS; i++)
        landlock_allow_own(rules, folders[i]);
    return landlock_enforce(rules);
}

/* Root may need its rights to find the paths, so this comes before the change of user. */
static int confine(const struct sandbox_paths *paths, const int *folders, struct error *error)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_set(error, -errno, "cannot forgo new privileges: %m");
    stop_reading_terminal();
    int result = landlock_available() ? restrict_files(paths, folders) : 0;
    if (result == 0 && syscalls_can_be_filtered())
        result = syscalls_filter();
    if (result < 0)
        return error_set(error, result, "cannot confine the worker: %s", strerror(-result));
    return 0;
}

bool sandbox_can_confine(void)
{
    return landlock_available() && syscalls_can_be_filtered();
}

int sandbox_enter(const struct worker_setup *setup, const struct sandbox_paths *paths,
                  struct error *error)
{
    int folders[STORAGE_FOLDERS];
    struct account account = {0};
    int result = storage_open(setup, folders, error);
    if (result == 0 && setup->user[0])
        result = look_up(setup->user, &account, error);
    bool changes_user = result == 0 && setup->user[0] && account.uid != geteuid();
    if (changes_user)
        result = hand_over(folders, &account, error);
    if (result == 0)
        result = confine(paths, folders, error);
    if (result == 0 && changes_user)
        result = become(&account, error);
    if (result == 0)
        result = renounce_privileges(error);
    if (result < 0)
        return result;
    needs_trim_search_path();
    return storage_move_in(folders, error);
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
