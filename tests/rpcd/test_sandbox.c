/* Each deed is done in a child, freely and then confined, against this process's own things. */
#include "common/file.h"
#include "common/text.h"
#include "rpcd/sandbox/sandbox.h"
#include "rpcd/sandbox/syscalls.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <linux/landlock.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#define NO_NAMESPACE 200

/* Returns -1 and sets errno on failure. */
typedef int deed(void);

enum confinement {
    FREE,
    FILTERED, /* by seccomp alone, which is all that an older Landlock adds up to for some deeds */
    SANDBOXED
};

static const char *subject; /* the path that a deed is about */
static char *allowed[2], *hidden[2];
static struct sockaddr_storage listening;
static socklen_t listening_size;

static void need_version(long version)
{
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < version)
        skip();
}

static void enter_sandbox(void)
{
    static struct worker_setup setup = {.private_folder = "own-XXXXXX"};
    AUTO_CLOSE int here = open(".", O_PATH);
    if (!mkdtemp(setup.private_folder) ||
        sandbox_enter(&setup, &(struct sandbox_paths){hidden, allowed}, NULL) < 0 ||
        fchdir(here) < 0)
        abort();
}

static int status_of(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* Returns the deed's errno, or 0. */
static int attempt(deed *run, enum confinement confinement)
{
    pid_t child = fork();
    if (child == 0) {
        if (confinement == FILTERED && syscalls_filter() < 0)
            abort();
        if (confinement == SANDBOXED)
            enter_sandbox();
        _exit(run() < 0 ? errno : 0);
    }
    return status_of(child);
}

static void assert_forbidden(deed *run, enum confinement confinement, int error)
{
    assert_int_equal(attempt(run, confinement), error);
    assert_int_equal(attempt(run, FREE), 0);
}

static void put(const char *path, const char *text)
{
    AUTO_FREE char *folder = text_format("./%s", path);
    *strrchr(folder, '/') = '\0';
    assert_int_equal(file_make_directories(folder, 0755), 0);
    assert_int_equal(file_write_atomic(path, text, strlen(text), 0644), 0);
    subject = path;
}

static void name_in(const char *variable, const char *path)
{
    AUTO_FREE char *absolute = file_absolute_path(path);
    setenv(variable, absolute, 1);
}

static int read_it(void)
{
    return open(subject, O_RDONLY);
}

static int write_it(void)
{
    return open(subject, O_WRONLY);
}

static bool can_read(const char *path)
{
    subject = path;
    assert_int_equal(attempt(read_it, FREE), 0);
    return attempt(read_it, SANDBOXED) == 0;
}

static int work_in_own_folder(void)
{
    if (chdir(getenv("TMPDIR")) < 0 || mkdir("cache", 0700) < 0 || creat("new", 0600) < 0 ||
        creat("new", 0600) < 0 || rename("new", "cache/done") < 0)
        return -1;
    return open("/dev/null", O_WRONLY | O_TRUNC);
}

static int create_outside(void)
{
    return creat("new", 0600);
}

static int remove_it(void)
{
    return unlink(subject);
}

TEST(only_its_own_folders_and_devices_can_be_written)
{
    need_version(2);
    put("outside", "");
    assert_int_equal(attempt(work_in_own_folder, SANDBOXED), 0);
    assert_forbidden(create_outside, SANDBOXED, EACCES);
    assert_forbidden(write_it, SANDBOXED, EACCES);
    assert_forbidden(remove_it, SANDBOXED, EACCES);
}

TEST(shared_memory_and_terminals_are_closed)
{
    need_version(2);
    char shared[] = "/dev/shm/eoffload-test-XXXXXX";
    AUTO_CLOSE int fd = mkstemp(shared), terminal = posix_openpt(O_RDWR | O_NOCTTY);
    subject = shared;
    int outcomes[] = {attempt(read_it, SANDBOXED), attempt(write_it, SANDBOXED)};
    unlink(shared);
    if (fd < 0 || terminal < 0 || unlockpt(terminal) < 0)
        skip();
    assert_int_equal(outcomes[0], EACCES);
    assert_int_equal(outcomes[1], EACCES);
    assert_false(can_read(ptsname(terminal)));
}

TEST(of_a_home_only_the_drivers_libraries_can_be_read)
{
    need_version(2);
    static const char *const open_files[] = {
        "home/layer.so",
        "home/libhelper.so.2",
        "home/extra/libextra.so",
        "home/sdk/lib/libtbb.so",
        "home/sdk/lib/driver/built-ins",
        "home/sdk/lib/driver/libicd.so",
        "home/sdk/share/pocl/include/kernel.h",
    };
    static const char *const closed_files[] = {
        "home/diary",       "home/.ssh/id",           "home/extra/notes",
        "home/sdk/sources", "home/sdk/share/keyring", "home/vendors/notes",
    };
    for (size_t i = 0; i < ARRAY_SIZE(open_files); i++)
        put(open_files[i], "");
    for (size_t i = 0; i < ARRAY_SIZE(closed_files); i++)
        put(closed_files[i], "");
    AUTO_FREE char *driver = file_absolute_path("home/sdk/lib/driver/libicd.so\r\n");
    put("home/vendors/my.icd", driver);
    assert_false(can_read("home/layer.so"));

    name_in("HOME", "home");
    name_in("OCL_ICD_VENDORS", "home/vendors");
    name_in("OPENCL_LAYERS", "home/layer.so");
    name_in("LD_LIBRARY_PATH", "home/extra");
    for (size_t i = 0; i < ARRAY_SIZE(open_files); i++)
        assert_true(can_read(open_files[i]));
    for (size_t i = 0; i < ARRAY_SIZE(closed_files); i++)
        assert_false(can_read(closed_files[i]));
    assert_true(can_read("home/vendors/my.icd") && can_read("/etc/passwd"));
    assert_false(can_read("home"));
}

TEST(more_can_be_allowed_but_never_a_key)
{
    need_version(2);
    put("project/data", "");
    put("project/keys/rpcd.key", "");
    AUTO_FREE char *key = realpath(subject, NULL);
    assert_int_equal(symlink(key, "project/libkey.so"), 0);
    name_in("LD_LIBRARY_PATH", "project");
    allowed[0] = "project";
    hidden[0] = key;
    assert_true(can_read("project/data"));
    assert_forbidden(write_it, SANDBOXED, EACCES);
    assert_false(can_read(key) || can_read("project/libkey.so"));
    allowed[0] = hidden[0] = NULL;
}

static int truncate_it(void)
{
    return truncate(subject, 0);
}

static int truncate_by_reading(void)
{
    return open(subject, O_RDONLY | O_TRUNC);
}

static int truncate_by_neither(void)
{
    return open(subject, O_ACCMODE | O_TRUNC);
}

static int truncate_through_a_struct(void)
{
    const uint64_t how[3] = {O_RDONLY | O_TRUNC};
    return (int)syscall(SYS_openat2, AT_FDCWD, subject, how, sizeof how);
}

static int open_it_to_all(void)
{
    return chmod(subject, 0666);
}

TEST(other_files_keep_their_length_and_mode_without_landlocks_help)
{
    if (!syscalls_can_be_filtered())
        skip();
    put("outside", "precious");
    struct stat before, after;
    stat(subject, &before);
    attempt(open_it_to_all, FILTERED);
    assert_int_equal(attempt(truncate_through_a_struct, FILTERED), ENOSYS);
    stat(subject, &after);
    assert_true(after.st_mode == before.st_mode && after.st_size == before.st_size);
    assert_forbidden(truncate_it, FILTERED, EACCES);
    assert_forbidden(truncate_by_reading, FILTERED, EACCES);
    assert_forbidden(truncate_by_neither, FILTERED, EACCES);
}

TEST(a_file_that_can_be_read_cannot_be_cut_short)
{
    need_version(2);
    put("readable", "precious");
    allowed[0] = "readable";
    assert_true(can_read("readable"));
    assert_forbidden(truncate_it, SANDBOXED, EACCES);
    assert_forbidden(truncate_by_reading, SANDBOXED, EACCES);
    allowed[0] = NULL;
}

static int listen_at(const void *address, socklen_t size)
{
    int fd = socket(*(const sa_family_t *)address, SOCK_STREAM, 0);
    listening_size = sizeof listening;
    if (fd < 0 || bind(fd, address, size) < 0 || listen(fd, 4) < 0 ||
        getsockname(fd, (struct sockaddr *)&listening, &listening_size) < 0)
        return -1;
    return fd;
}

static int listen_on_loopback(void)
{
    struct sockaddr_in any_port = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return listen_at(&any_port, sizeof any_port);
}

/* With no name, the kernel picks an abstract one. */
static int listen_as_drivers_do(void)
{
    return listen_at(&(struct sockaddr_un){.sun_family = AF_UNIX}, sizeof(sa_family_t));
}

static int connect_to_parent(void)
{
    int fd = socket(listening.ss_family, SOCK_STREAM, 0);
    return fd < 0 ? -1 : connect(fd, (struct sockaddr *)&listening, listening_size);
}

static int make_udp_socket(void)
{
    return socket(AF_INET, SOCK_DGRAM, 0);
}

static int make_datagram_pair(void)
{
    return socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, (int[2]){0});
}

TEST(no_socket_can_be_reached)
{
    if (!syscalls_can_be_filtered())
        skip();
    AUTO_CLOSE int tcp = listen_on_loopback();
    assert_forbidden(connect_to_parent, FILTERED, EACCES);
    const struct sockaddr_un path = {AF_UNIX, "agent"};
    AUTO_CLOSE int named = listen_at(&path, sizeof path);
    assert_true(tcp >= 0 && named >= 0);
    assert_forbidden(connect_to_parent, FILTERED, EACCES);
    assert_forbidden(listen_on_loopback, FILTERED, EACCES);
    assert_forbidden(make_udp_socket, FILTERED, EACCES);
    assert_forbidden(make_datagram_pair, FILTERED, EACCES);
    assert_int_equal(attempt(listen_as_drivers_do, SANDBOXED), 0);
}

static int attach_shared_memory(void)
{
    return (int)(intptr_t)shmat(-1, NULL, 0);
}

static int find_keyring(void)
{
    return (int)syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 0);
}

static int set_owner(void)
{
    return chown(subject, geteuid(), getegid());
}

static int remove_attribute(void)
{
    return removexattr(subject, "user.none");
}

/* Unfiltered, some of these fail too, but for lack of an object. */
TEST(keyrings_system_v_memory_owners_and_attributes_are_refused)
{
    if (!syscalls_can_be_filtered())
        skip();
    put("outside", "");
    deed *const deeds[] = {attach_shared_memory, find_keyring, set_owner, remove_attribute};
    for (size_t i = 0; i < ARRAY_SIZE(deeds); i++) {
        assert_int_equal(attempt(deeds[i], FILTERED), EACCES);
        assert_int_not_equal(attempt(deeds[i], FREE), EACCES);
    }
}

static int signal_parent(void)
{
    return kill(getppid(), 0);
}

TEST(other_processes_cannot_be_signalled)
{
    need_version(6);
    assert_forbidden(signal_parent, SANDBOXED, EPERM);
}

/* As the first process of new namespaces. Remounting makes a file system drop what nobody holds. */
static int name_a_thread_after_eviction(void)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("proc", "/proc", "proc", 0, NULL) < 0)
        return NO_NAMESPACE;
    pid_t worker = fork();
    if (worker == 0) {
        enter_sandbox();
        kill(getpid(), SIGSTOP);
        _exit(open("/proc/thread-self/comm", O_WRONLY | O_TRUNC) < 0 ? errno : 0);
    }
    waitpid(worker, NULL, WUNTRACED);
    int remounted = mount(NULL, "/proc", NULL, MS_REMOUNT | MS_RDONLY, NULL) ||
                    mount(NULL, "/proc", NULL, MS_REMOUNT, NULL);
    kill(worker, SIGCONT);
    return remounted ? NO_NAMESPACE : status_of(worker);
}

TEST(threads_can_be_named_after_procfs_has_dropped_its_entries)
{
    need_version(2);
    pid_t child = fork();
    if (child == 0) {
        if (unshare(CLONE_NEWNS | CLONE_NEWPID) < 0)
            _exit(NO_NAMESPACE);
        pid_t first = fork();
        _exit(first == 0 ? name_a_thread_after_eviction() : status_of(first));
    }
    int status = status_of(child);
    if (status == NO_NAMESPACE)
        skip();
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_its_own_folders_and_devices_can_be_written),
        cmocka_unit_test(shared_memory_and_terminals_are_closed),
        cmocka_unit_test(of_a_home_only_the_drivers_libraries_can_be_read),
        cmocka_unit_test(more_can_be_allowed_but_never_a_key),
        cmocka_unit_test(other_files_keep_their_length_and_mode_without_landlocks_help),
        cmocka_unit_test(a_file_that_can_be_read_cannot_be_cut_short),
        cmocka_unit_test(no_socket_can_be_reached),
        cmocka_unit_test(keyrings_system_v_memory_owners_and_attributes_are_refused),
        cmocka_unit_test(other_processes_cannot_be_signalled),
        cmocka_unit_test(threads_can_be_named_after_procfs_has_dropped_its_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
