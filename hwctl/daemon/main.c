#include "common/clock.h"
#include "common/log.h"
#include "common/options.h"
#include "hwctl/daemon/lease.h"
#include "hwctl/daemon/peer.h"
#include "hwctl/daemon/records.h"
#include "hwctl/daemon/server.h"
#include "hwctl/runtime.h"
#include "hwctl/scheduling.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define DEFAULT_GROUP "eoffload"
#define LOCK_PATIENCE_NS (3 * NS_PER_S)
#define LOCK_RETRY_NS (20 * NS_PER_MS)

static struct runtime runtime;
static bool on_demand;

static const char *lock_path(struct sysfs_path *path)
{
    return sysfs_path(path, "%s/lock", runtime.folder);
}

/* Returns the lock, or a negative errno: -EAGAIN if another hwctld has it or is just leaving. */
static int try_lock(struct error *error)
{
    int result = runtime_create(&runtime, error);
    if (result < 0)
        return result == -ENOENT && access(runtime.base, F_OK) == 0 ? -EAGAIN : result;
    struct sysfs_path path;
    int fd = open(lock_path(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set(error, errno == ENOENT ? -EAGAIN : -errno, "cannot open %s: %s", path.text,
                         strerror(errno));
    struct stat status;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 && status.st_nlink > 0)
        return fd;
    close(fd);
    return error_set(error, -EAGAIN, "another hwctld serves this sysfs root, at %s",
                     runtime.address.sun_path);
}

static int take_lock(struct error *error)
{
    uint64_t deadline_ns = clock_now_ns() + (on_demand ? 0 : LOCK_PATIENCE_NS);
    int fd;
    while ((fd = try_lock(error)) == -EAGAIN && clock_now_ns() < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = LOCK_RETRY_NS}, NULL);
    return fd;
}

/* Anybody may connect, so as to be told why they are not served. */
static int open_listener(struct error *error)
{
    const char *path = runtime.address.sun_path;
    unlink(path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&runtime.address, sizeof runtime.address) == 0 &&
        chmod(path, 0666) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int result = error_set(error, -errno, "cannot listen on %s: %s", path, strerror(errno));
    cleanup_close(&fd);
    return result;
}

static void announce(void)
{
    printf(HWCTLD_READY "%s\n", runtime.address.sun_path);
    fflush(stdout);
}

static int serve_locked(const char *sysfs, gid_t group, struct error *error)
{
    int result = records_open(runtime.folder, error);
    if (result < 0)
        return result;
    leases_start(sysfs);
    AUTO_CLOSE int listener = open_listener(error);
    const struct server_options options = {listener, group, on_demand, announce};
    result = listener < 0 ? listener : server_run(&options, error);
    leases_stop();
    return result;
}

static int serve(const char *root, gid_t group, struct error *error)
{
    AUTO_FREE char *sysfs = realpath(root, NULL);
    struct sysfs_path path;
    if (!sysfs || !sysfs_exists(sysfs, SYSFS_CPU_FOLDER))
        return error_set(error, -errno, "cannot use \"%s\" as the sysfs root: %s", root,
                         strerror(errno));
    runtime_locate(sysfs, geteuid(), &runtime);
    AUTO_CLOSE int lock = take_lock(error);
    if (lock < 0)
        return lock;
    int result = serve_locked(sysfs, group, error);
    unlink(runtime.address.sun_path);
    unlink(lock_path(&path));
    rmdir(runtime.folder); /* unless a record is left */
    return result;
}

static int fail(const char *message)
{
    fprintf(stderr, "hwctld: %s\n", message);
    return STATUS_FAILED;
}

int main(int argc, char **argv)
{
    const char *sysfs = geteuid() == 0 ? NULL : secure_getenv("EOFFLOAD_SYSFS");
    const char *group_name = NULL;
    const struct flag flags[] = {
        {"group", "NAME", "serve this group besides root (default: " DEFAULT_GROUP ")",
         .text = &group_name},
        {"sysfs", "FOLDER", "stands for /sys", .text = &sysfs},
        {"on-demand", NULL, "end when the last client has left", .is_set = &on_demand},
        {0},
    };
    const struct options options = {
        .command = "hwctld",
        .description = "Holds CPU frequencies and pins on lease, and puts them back when their\n"
                       "holder ends. Prints \"" HWCTLD_READY "SOCKET\" once it serves.",
        .flags = flags,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    if (getuid() != geteuid())
        return fail("it must not be set-user-ID; run it as root instead");
    const struct group *group = getgrnam(group_name ? group_name : DEFAULT_GROUP);
    if (group_name && !group)
        return options_wrong_call(&options, "there is no group \"%s\"", group_name);

    umask(022);
    scheduling_be_prompt();
    signal(SIGPIPE, SIG_IGN);
    log_set_prefix("hwctld");
    /* Whoever has started us on demand takes our first line for the verdict, and reads no more. */
    if (on_demand)
        log_set_level(LOG_LEVEL_OFF);
    struct error error;
    int result = serve(sysfs && *sysfs ? sysfs : "/sys", group ? group->gr_gid : NO_GROUP, &error);
    if (result == 0 || (result == -EAGAIN && on_demand))
        return STATUS_DONE;
    return fail(error.message);
}
