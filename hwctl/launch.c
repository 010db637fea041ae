#include "hwctl/launch.h"

#include "common/clock.h"
#include "common/text.h"
#include "hwctl/protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define STACK_SIZE (256 * KIB)

/* glibc's other name for clone(). ThreadSanitizer intercepts that one and takes it for fork(). */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

struct spawn {
    char *const *argv;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
};

/* Returns the malloc'd path of the program or library that holds this code, or NULL. */
static char *find_own_file(void)
{
    static const char inside_it = 0;
    Dl_info unused;
    struct link_map *map = NULL;
    bool in_library = dladdr1(&inside_it, &unused, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
    return realpath(in_library ? map->l_name : "/proc/self/exe", NULL);
}

static bool is_trusted(const struct stat *status, uid_t our_owner)
{
    return status->st_uid == 0 || status->st_uid == geteuid() || status->st_uid == our_owner;
}

/* Root must not run what a stranger has left near a build folder, say in /tmp. The owner of a link
 * or of the folder could put another program there after the check. */
static char *find_daemon_in(const char *given, uid_t our_owner)
{
    AUTO_FREE char *folder = realpath(given, NULL);
    AUTO_FREE char *path = folder ? text_format("%s/hwctld", folder) : NULL;
    struct stat place, link, file;
    if (!path || stat(folder, &place) < 0 || lstat(path, &link) < 0 || stat(path, &file) < 0)
        return NULL;
    bool trusted = is_trusted(&place, our_owner) && is_trusted(&link, our_owner) &&
                   is_trusted(&file, our_owner);
    return trusted && S_ISREG(file.st_mode) && access(path, X_OK) == 0 ? realpath(path, NULL)
                                                                       : NULL;
}

static char *find_daemon(void)
{
    static const char *const folders[] = {".",         "../bin",          "../sbin",
                                          "../../bin", "../../sbin",      "/usr/local/bin",
                                          "/usr/bin",  "/usr/local/sbin", "/usr/sbin"};
    AUTO_FREE char *own_file = find_own_file();
    struct stat status;
    uid_t owner = own_file && stat(own_file, &status) == 0 ? status.st_uid : 0;
    const char *own_folder = own_file ? dirname(own_file) : "/usr/bin";
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
        AUTO_FREE char *folder =
            text_format("%s/%s", folders[i][0] == '/' ? "" : own_folder, folders[i]);
        char *path = folder ? find_daemon_in(folder, owner) : NULL;
        if (path)
            return path;
    }
    return NULL;
}

static int spawn_and_exit(void *argument)
{
    const struct spawn *spawn = argument;
    pid_t daemon;
    return posix_spawn(&daemon, spawn->argv[0], &spawn->actions, &spawn->attributes, spawn->argv,
                       (char *const[]){NULL});
}

/*
 * A go-between starts the daemon and ends, which leaves the daemon to init. Because it has no exit
 * signal, the host gets no SIGCHLD and its wait() calls pass over it. It shares our memory while
 * this thread is suspended, so no page is copied and no fork handler runs.
 */
static int spawn_orphan(struct spawn *spawn)
{
    AUTO_FREE char *stack = malloc(STACK_SIZE);
    if (!stack)
        return -ENOMEM;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const int flags = CLONE_VM | CLONE_VFORK;
    pid_t go_between = __clone(spawn_and_exit, stack + STACK_SIZE, flags, spawn);
    if (go_between < 0 && errno == EINVAL) /* qemu-user insists on the signal */
        go_between = __clone(spawn_and_exit, stack + STACK_SIZE, flags | SIGCHLD, spawn);
    int result = go_between < 0 ? -errno : 0;
    int status;
    if (go_between > 0 && waitpid(go_between, &status, __WALL) > 0 && WIFEXITED(status))
        result = -WEXITSTATUS(status);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return result;
}

static int spawn_detached(char *const *argv, int output)
{
    struct spawn spawn = {.argv = argv};
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&spawn.attributes);
    posix_spawnattr_setsigdefault(&spawn.attributes, &all);
    posix_spawnattr_setsigmask(&spawn.attributes, &none);
    posix_spawnattr_setflags(&spawn.attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t *actions = &spawn.actions;
    posix_spawn_file_actions_init(actions);
    bool failed = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO) ||
                  posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO) ||
                  posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0) ||
                  posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1) ||
                  posix_spawn_file_actions_addchdir_np(actions, "/");
    int result = failed ? -ENOMEM : spawn_orphan(&spawn);
    posix_spawn_file_actions_destroy(actions);
    posix_spawnattr_destroy(&spawn.attributes);
    return result;
}

/* The daemon's first line says either that it serves or why it does not. */
static int await_first_line(int input, uint64_t deadline_ns, struct error *error)
{
    int ready;
    do {
        uint64_t now = clock_now_ns();
        struct timespec left = clock_timespec(deadline_ns - MIN(now, deadline_ns));
        ready = ppoll(&(struct pollfd){input, POLLIN, 0}, 1, &left, NULL);
    } while (ready < 0 && errno == EINTR);
    if (ready <= 0)
        return error_set(error, -ETIMEDOUT, "hwctld did not start in time");

    char line[400] = "";
    if (TEMP_FAILURE_RETRY(read(input, line, sizeof line - 1)) <= 0)
        return error_set(error, -EAGAIN, "hwctld ended as soon as it was started");
    if (strncmp(line, HWCTLD_READY, strlen(HWCTLD_READY)) == 0)
        return 0;
    return error_set(error, -EIO, "%.*s", (int)strcspn(line, "\n"), line);
}

int launch_daemon(const char *sysfs, uint64_t deadline_ns, struct error *error)
{
    AUTO_FREE char *program = find_daemon();
    if (!program)
        return error_set(error, -ENOENT,
                         "cannot find hwctld beside this program, in ../bin or in /usr/bin; "
                         "reinstall eoffload");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, -errno, "cannot start hwctld: %s", strerror(errno));
    AUTO_CLOSE int input = ends[0];
    int result = spawn_detached(
        (char *const[]){program, "--on-demand", "--sysfs", (char *)sysfs, NULL}, ends[1]);
    close(ends[1]);
    if (result < 0)
        return error_set(error, -EIO, "cannot start %s: %s", program, strerror(-result));
    return await_first_line(input, deadline_ns, error);
}
