#include "cli/child.h"

#include "cli/command.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static volatile sig_atomic_t forward_to;

void child_exec(char *const *argv)
{
    execvp(argv[0], argv);
    int cause = errno;
    command_fail("cannot run \"%s\": %s", argv[0], strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

static void forward(int number, siginfo_t *details, UNUSED void *context)
{
    /* The terminal signals its whole foreground group, so the child has this one already. */
    if (details->si_code == SI_KERNEL && number != SIGHUP)
        return;
    int saved_errno = errno;
    kill(forward_to, number);
    errno = saved_errno;
}

void child_forward_signals(pid_t child)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    forward_to = child;
    struct sigaction action = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

int child_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

bool child_did_not_start(int status)
{
    return status == 126 || status == 127;
}

int child_run(char *const *argv)
{
    /* No signal may end us before it can be passed on, and an ignored SIGCHLD loses the status. */
    sigset_t all, mask;
    struct sigaction on_child;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        sigaction(SIGCHLD, &on_child, NULL);
    else if (child > 0)
        child_forward_signals(child);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (child == 0)
        child_exec(argv);
    if (child < 0)
        return command_fail("cannot start \"%s\": %s", argv[0], strerror(errno));

    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            return command_fail("cannot wait for \"%s\": %s", argv[0], strerror(errno));
    }
    return child_exit_status(status);
}

char *child_find_program(const char *name)
{
    if (strchr(name, '/'))
        return strdup(name);
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = strdup(path ? path : "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = text_format("%s/%s", *folder ? folder : ".", name);
        if (candidate && access(candidate, X_OK) == 0)
            return TAKE(candidate);
    }
    return NULL;
}

char *child_find_library(const char *name)
{
    static const char *const folders[] = {".", "../lib", "../libexec/eoffload"};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return NULL;
    const char *folder = dirname(self);
    char *path = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(folders) && !path; i++) {
        AUTO_FREE char *candidate = text_format("%s/%s/%s", folder, folders[i], name);
        path = candidate ? realpath(candidate, NULL) : NULL;
    }
    return path;
}

int child_preload(const char *name)
{
    AUTO_FREE char *path = child_find_library(name);
    if (!path) {
        command_fail("cannot find %s beside this program or in ../lib; reinstall eoffload", name);
        return -ENOENT;
    }
    if (strpbrk(path, " :")) {
        command_fail("LD_PRELOAD cannot hold \"%s\"; move it to a path with no space or colon",
                     path);
        return -EINVAL;
    }
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *list = others && *others ? text_format("%s:%s", others, path) : strdup(path);
    if (!list || setenv("LD_PRELOAD", list, 1) < 0) {
        command_fail("out of memory");
        return -ENOMEM;
    }
    return 0;
}
