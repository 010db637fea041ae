/* Hooks on the start and the end of a process. Only a browser's own processes are touched. */
#include "common/log.h"
#include "preload/browser/arguments.h"
#include "preload/browser/chromium/devtools.h"
#include "preload/browser/chromium/watcher.h"
#include "preload/browser/controller.h"
#include "preload/browser/feed.h"
#include "preload/browser/hooks/next.h"
#include "preload/browser/milestones.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <string.h>

typedef int main_function(int argc, char **argv, char **environment);

int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                      void (*fini)(void), void (*loader_fini)(void), void *stack_end);

static main_function *program_main;
static struct browser_config config;
static struct devtools *devtools;
static char **volatile changed_argv; /* the browser may use it until the very end */

/* Firefox may later put a handler of its own in front, which calls this one. */
static void stop_and_die(int number)
{
    controller_stop();
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

/* Firefox lets these end it at once, which would lose the report and what was last learnt. */
static void catch_fatal_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    const struct sigaction ours = {.sa_handler = stop_and_die};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        struct sigaction found;
        if (sigaction(numbers[i], NULL, &found) == 0 && found.sa_handler == SIG_DFL)
            sigaction(numbers[i], &ours, NULL);
    }
}

/* Chromium must have only one thread until it has started its sandbox, which it has by now. */
static void start_threads(void)
{
    int saved_errno = errno;
    int status = controller_start(&config);
    if (status == 0 && config.family == FAMILY_FIREFOX)
        catch_fatal_signals();
    if (status == 0 && devtools)
        status = watcher_start(devtools, config.model);
    if (status < 0)
        log_warn("cannot start a thread: %s; the browser runs as usual", strerror(-status));
    errno = saved_errno;
}

/* Keeps our other descriptors off the pipe's two. */
static void reserve_pipe_fds(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= DEVTOOLS_REPLY_FD);
    cleanup_close(&fd);
}

/* Whatever was inherited on those two stays open under another number. */
static int open_pipe(void)
{
    AUTO_CLOSE int browser_fd = -1;
    int status = devtools_open(&devtools, &browser_fd);
    for (int fd = DEVTOOLS_COMMAND_FD; fd <= DEVTOOLS_REPLY_FD && status == 0; fd++) {
        fcntl(fd, F_DUPFD_CLOEXEC, DEVTOOLS_REPLY_FD + 1);
        status = dup3(browser_fd, fd, O_CLOEXEC) < 0 ? -errno : 0;
    }
    if (status < 0)
        devtools_close(TAKE(devtools));
    return status;
}

static void prepare_features(char *const *argv)
{
    if (!config.model || config.model->component_count == 0)
        return;
    if (arguments_have_users_pipe(argv)) {
        log_warn("the DevTools pipe is in use; predicting for an average page");
        return;
    }
    int status = open_pipe();
    if (status < 0)
        log_warn("cannot make a DevTools pipe: %s; predicting for an average page",
                 strerror(-status));
}

static void prepare_browser(enum family family, char *const *argv)
{
    milestone_reach(MILESTONE_KNOWN);
    if (arguments_find(argv, "--version") || arguments_find(argv, "--help"))
        return;
    if (arguments_find(argv, "--headless")) {
        log_warn("a headless browser has no input to follow; it runs as usual");
        return;
    }
    milestone_reach(MILESTONE_FOLLOWED);
    if (family == FAMILY_CHROMIUM)
        reserve_pipe_fds();
    int status = browser_config_load(&config, family, program_invocation_short_name);
    if (status < 0 || (status = feed_open_browser(start_threads)) < 0)
        log_warn("cannot follow input: %s; the browser runs as usual", strerror(-status));
    else if (family == FAMILY_CHROMIUM)
        prepare_features(argv);
}

static int browser_main(enum family family, int argc, char **argv)
{
    prepare_browser(family, argv);
    /* Chromium sets its title only where its arguments are still the kernel's. */
    bool same_flags =
        !devtools && (arguments_have_users_pipe(argv) || !arguments_find(argv, DEVTOOLS_FLAG));
    changed_argv = same_flags ? NULL : arguments_with_pipe(argv, devtools, &argc);
    atexit(controller_stop);
    return program_main(argc, changed_argv ? changed_argv : argv, environ);
}

static bool has_symbol(const char *name)
{
    return next_dlsym()(RTLD_DEFAULT, name);
}

static int main_with_hooks(int argc, char **argv, char **environment)
{
    enum family family =
        argc > 0 ? family_of_program(program_invocation_short_name, has_symbol) : FAMILY_NONE;
    dlerror();
    if (family != FAMILY_NONE && !family_is_child(family, argv))
        return browser_main(family, argc, argv);
    if (family != FAMILY_NONE && family_presents_frames(family, argv))
        feed_open_presenter();
    return program_main(argc, argv, environment);
}

EXPORT int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                             void (*fini)(void), void (*loader_fini)(void), void *stack_end)
{
    program_main = main;
    return NEXT(__libc_start_main, LIBC_SO)(main_with_hooks, argc, argv, init, fini, loader_fini,
                                            stack_end);
}

/* Firefox ends this way, and Chromium does after SIGTERM. Looking up the real one would not be safe
 * after a fork. */
EXPORT void _exit(int status)
{
    controller_stop();
    _Exit(status);
}
