/* The beginnings and ends of processes. */
#include "tests/layer/rig.h"

#include <dirent.h>
#include <sys/wait.h>

static struct rig *at_exit;

static void use_once(struct rig *rig)
{
    rig_open(rig);
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    rig_expect_added(rig->queue, rig->data, 1);
    rig_close(rig);
}

static void expect_success(pid_t child)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void fork_before_first_call(struct rig *rig)
{
    pid_t child = fork();
    use_once(rig);
    if (child > 0)
        expect_success(child);
}

static void fork_after_listing_platforms(struct rig *rig)
{
    OK(clGetPlatformIDs(1, &rig->platform, NULL));
    fork_before_first_call(rig);
}

/* The driver's own threads do not survive a fork, so the child can only leave. */
static void fork_with_work_pending(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    pid_t child = fork();
    if (child == 0)
        exit(0);
    expect_success(child);
    rig_expect_added(rig->queue, rig->data, 2);
}

/* For server devices: a real driver's threads would be missing. */
static void child_starts_afresh(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    pid_t child = fork();
    if (child == 0) {
        use_once(&(struct rig){0});
        exit(0);
    }
    expect_success(child);
    rig_expect_added(rig->queue, rig->data, 1);
}

static void count_sockets(UNUSED struct rig *rig)
{
    DIR *folder = opendir("/proc/self/fd");
    int sockets = 0;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char target[64] = {0};
        sockets += readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
                   strstr(target, "socket:");
    }
    printf("%d sockets\n", sockets);
    if (folder)
        closedir(folder);
}

static void exec_with_work_pending(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    execl("/proc/self/exe", "app_process", "count_sockets", NULL);
    EXPECT(false);
}

static void exit_with_work_pending(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    for (int i = 0; i < 1000; i++)
        rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFlush(rig->queue));
    exit(0);
}

static void read_and_release(void)
{
    rig_expect_added(at_exit->queue, at_exit->data, 2);
    rig_close(at_exit);
    puts("released");
}

/* Registered first, the handler runs after any of the library's. */
static void release_from_atexit(struct rig *rig)
{
    at_exit = rig;
    atexit(read_and_release);
    rig_open(rig);
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"use_once", use_once, true},
        {"fork_before_first_call", fork_before_first_call, true},
        {"fork_after_listing_platforms", fork_after_listing_platforms, true},
        {"count_sockets", count_sockets, true},
        {"release_from_atexit", release_from_atexit, true},
        SCENARIO(fork_with_work_pending),
        SCENARIO(child_starts_afresh),
        SCENARIO(exec_with_work_pending),
        SCENARIO(exit_with_work_pending),
    };
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
