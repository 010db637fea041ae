/* Each deed is done in a child, freely and then confined, against this process's own things. */
#include "rpcd/sandbox/landlock.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

/* Returns -1 and sets errno on failure. */
typedef int deed(void);

static struct sockaddr_storage listening;
static socklen_t listening_size;

static void need_version(long version)
{
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < version)
        skip();
}

/* Returns the deed's errno, or 0. */
static int attempt(deed *run, bool confined)
{
    mkdir("own", 0700);
    close(creat("outside", 0644));
    pid_t child = fork();
    if (child == 0) {
        int own = open("own", O_RDONLY | O_DIRECTORY);
        if (confined && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
                         landlock_confine((char *[]){NULL}, &own, 1) < 0))
            abort();
        _exit(run() < 0 ? errno : 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void assert_forbidden(deed *run, int error)
{
    assert_int_equal(attempt(run, true), error);
    assert_int_equal(attempt(run, false), 0);
}

static int work_in_own_folder(void)
{
    if (mkdir("own/cache", 0700) < 0 || creat("own/new", 0600) < 0 ||
        rename("own/new", "own/cache/done") < 0)
        return -1;
    return open("/dev/null", O_WRONLY);
}

static int create_outside(void)
{
    return creat("new", 0600);
}

static int write_outside(void)
{
    return open("outside", O_WRONLY);
}

static int remove_outside(void)
{
    return unlink("outside");
}

static int truncate_outside(void)
{
    return truncate("outside", 0);
}

TEST(only_its_own_folders_and_devices_can_be_written)
{
    need_version(2);
    assert_int_equal(attempt(work_in_own_folder, true), 0);
    assert_forbidden(create_outside, EACCES);
    assert_forbidden(write_outside, EACCES);
    assert_forbidden(remove_outside, EACCES);
}

TEST(other_files_cannot_be_cut_short)
{
    need_version(3);
    assert_forbidden(truncate_outside, EACCES);
}

static int listen_at(const void *address, socklen_t size)
{
    int fd = socket(*(const sa_family_t *)address, SOCK_STREAM, 0);
    listening_size = sizeof listening;
    if (bind(fd, address, size) < 0 || listen(fd, 4) < 0 ||
        getsockname(fd, (struct sockaddr *)&listening, &listening_size) < 0)
        return -1;
    return fd;
}

static int listen_on_loopback(void)
{
    struct sockaddr_in any_port = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return listen_at(&any_port, sizeof any_port);
}

static int connect_to_parent(void)
{
    return connect(socket(listening.ss_family, SOCK_STREAM, 0), (struct sockaddr *)&listening,
                   listening_size);
}

TEST(tcp_is_closed_both_ways)
{
    need_version(4);
    AUTO_CLOSE int listener = listen_on_loopback();
    assert_true(listener >= 0);
    assert_forbidden(connect_to_parent, EACCES);
    assert_forbidden(listen_on_loopback, EACCES);
}

static int signal_parent(void)
{
    return kill(getppid(), 0);
}

TEST(other_processes_are_out_of_reach)
{
    need_version(6);
    assert_forbidden(signal_parent, EPERM);
    /* With no name, the kernel picks an abstract one. */
    AUTO_CLOSE int listener =
        listen_at(&(struct sockaddr_un){.sun_family = AF_UNIX}, sizeof(sa_family_t));
    assert_true(listener >= 0);
    assert_forbidden(connect_to_parent, EPERM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_its_own_folders_and_devices_can_be_written),
        cmocka_unit_test(other_files_cannot_be_cut_short),
        cmocka_unit_test(tcp_is_closed_both_ways),
        cmocka_unit_test(other_processes_are_out_of_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
