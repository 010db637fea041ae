/* Hooks on the start and the end of a process. Only Chromium's own processes are touched. */
#include "common/log.h"
#include "preload/browser/chromium/arguments.h"
#include "preload/browser/chromium/devtools.h"
#include "preload/browser/chromium/watcher.h"
#include "preload/browser/controller.h"
#include "preload/browser/feed.h"
#include "preload/browser/hooks/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <string.h>

typedef int main_function(int argc, char **argv, char **environment);

int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                      void (*fini)(void), void (*loader_fini)(void), void *stack_end);

static main_function *program_main;
static struct browser_config config;
static struct devtools *devtools;
static char **volatile changed_argv; /* the browser may use it until the very end */

/* Chromium must have only one thread until it has started its sandbox, which it has by now. */
static void start_threads(void)
{
    int saved_errno = errno;
    int status = controller_start(&config);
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

static void prepare_browser(char *const *argv)
{
    if (arguments_find(argv, "--version"))
        return;
    reserve_pipe_fds();
    bool headless = arguments_find(argv, "--headless");
    int status = headless ? 0 : browser_config_load(&config, program_invocation_short_name);
    if (headless)
        log_warn("a headless browser has no input to follow; it runs as usual");
    else if (status < 0 || (status = feed_open_browser(start_threads)) < 0)
        log_warn("cannot follow input: %s; the browser runs as usual", strerror(-status));
    else
        prepare_features(argv);
}

static int browser_main(int argc, char **argv, UNUSED char **environment)
{
    prepare_browser(argv);
    /* Chromium sets its title only where its arguments are still the kernel's. */
    bool same_flags =
        !devtools && (arguments_have_users_pipe(argv) || !arguments_find(argv, DEVTOOLS_FLAG));
    changed_argv = same_flags ? NULL : arguments_with_pipe(argv, devtools, &argc);
    atexit(controller_stop);
    return program_main(argc, changed_argv ? changed_argv : argv, environ);
}

/* Renderers come from the other zygote, and so never get the ring. */
static bool may_present_frames(char *const *argv, const char *type)
{
    return strcmp(type, "gpu-process") == 0 ||
           (strcmp(type, "zygote") == 0 && arguments_find(argv, "--no-zygote-sandbox"));
}

static int main_with_hooks(int argc, char **argv, char **environment)
{
    if (argc > 0 && next_dlsym()(RTLD_DEFAULT, "ChromeMain")) {
        const char *type = arguments_find(argv, "--type");
        if (!type)
            return browser_main(argc, argv, environment);
        if (may_present_frames(argv, type))
            feed_open_presenter();
    }
    dlerror();
    return program_main(argc, argv, environment);
}

EXPORT int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                             void (*fini)(void), void (*loader_fini)(void), void *stack_end)
{
    program_main = main;
    return NEXT(__libc_start_main, LIBC_SO)(main_with_hooks, argc, argv, init, fini, loader_fini,
                                            stack_end);
}

/* Chromium ends this way after SIGTERM. Looking up the real one would not be safe after a fork. */
EXPORT void _exit(int status)
{
    controller_stop();
    _Exit(status);
}
