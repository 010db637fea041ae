#include "preload/browser/collector/launch.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define PATIENCE_NS (120 * NS_PER_S)
#define POLL_US 20000

/* Many pages go on building themselves for a moment after they have loaded. */
#define SETTLE_US 500000

static const char *const own_flags[] = {
    DEVTOOLS_FLAG,
    "--no-first-run",
    "--start-maximized",
    "--test-type", /* or a bar warns about the resolver rules */
    "--password-store=basic",
    "--disable-features=Translate",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "about:blank",
};

static volatile sig_atomic_t interrupted;

static void note_interruption(UNUSED int number)
{
    interrupted = true;
}

bool browser_interrupted(void)
{
    return interrupted;
}

int browser_prepare(struct browser *browser, struct error *error)
{
    struct sigaction action = {.sa_handler = note_interruption};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    const char *parent = file_temporary_folder();
    AUTO_FREE char *folder = text_format("%s/eoffload-XXXXXX", parent);
    if (!folder || !mkdtemp(folder))
        return error_set(error, -errno, "cannot make a folder in \"%s\": %s", parent,
                         strerror(errno));
    browser->folder = TAKE(folder);
    return 0;
}

static _Noreturn void become_browser(const char *folder, const char *program, char *const *flags,
                                     int pipe_fd)
{
    size_t flag_count = 0;
    while (flags[flag_count])
        flag_count++;
    const char **argv = calloc(ARRAY_SIZE(own_flags) + flag_count + 4, sizeof *argv);
    char *log_path = text_format("%s/log", folder);
    int log_fd = log_path ? open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
    pipe_fd = fcntl(pipe_fd, F_DUPFD_CLOEXEC, DEVTOOLS_REPLY_FD + 1);
    if (!argv || !freopen("/dev/null", "r", stdin) || dup2(log_fd, STDOUT_FILENO) < 0 ||
        dup2(log_fd, STDERR_FILENO) < 0 || dup2(pipe_fd, DEVTOOLS_COMMAND_FD) < 0 ||
        dup2(pipe_fd, DEVTOOLS_REPLY_FD) < 0)
        _exit(126);
    size_t count = 0;
    argv[count++] = program;
    argv[count++] = text_format("--user-data-dir=%s/profile", folder);
    if (geteuid() == 0)
        argv[count++] = "--no-sandbox";
    memcpy(argv + count, own_flags, sizeof own_flags);
    memcpy(argv + count + ARRAY_SIZE(own_flags), flags, flag_count * sizeof *flags);
    /* Ctrl-C is for us, who then close the pipe. */
    setpgid(0, 0);
    execvp(program, (char *const *)argv);
    dprintf(STDERR_FILENO, "cannot run it: %s\n", strerror(errno));
    _exit(127);
}

/* Without a display, Chromium's last words are that it exits; the ones before say why. */
static int explain_failure(const struct browser *browser, const char *program, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/log", browser->folder);
    AUTO_FREE char *log = NULL;
    const char *words = devtools_message(browser->page.devtools);
    if (path && file_read(path, MIB, &log, NULL) == 0 && *text_trim(log))
        words = log + (strlen(log) > 350 ? strlen(log) - 350 : 0);
    return error_set(error, -EIO, "\"%s\" showed no window: %s", program, words);
}

int browser_launch(struct browser *browser, const char *program, char *const *flags,
                   struct error *error)
{
    int pipe_fd;
    int status = devtools_open(&browser->page.devtools, &pipe_fd);
    if (status < 0)
        return error_set(error, status, "cannot make a pipe: %s", strerror(-status));
    fflush(NULL);
    browser->pid = fork();
    if (browser->pid == 0)
        become_browser(browser->folder, program, flags, pipe_fd);
    close(pipe_fd);
    if (browser->pid < 0)
        return error_set(error, -errno, "cannot start \"%s\": %s", program, strerror(errno));
    uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    while ((status = page_attach_to_front(&browser->page)) == -ENOENT &&
           clock_now_ns() < deadline_ns && !interrupted)
        usleep(POLL_US);
    return status < 0 ? explain_failure(browser, program, error) : 0;
}

static char *file_url(const char *path)
{
    AUTO_FREE char *absolute = realpath(path, NULL);
    char *url = absolute ? malloc(sizeof "file://" + 3 * strlen(absolute)) : NULL;
    if (!url)
        return NULL;
    char *end = stpcpy(url, "file://");
    for (const unsigned char *letter = (unsigned char *)absolute; *letter; letter++)
        end += sprintf(end, isalnum(*letter) || strchr("/.-_", *letter) ? "%c" : "%%%02X", *letter);
    return url;
}

int browser_load(struct browser *browser, const char *path, struct error *error)
{
    struct page *page = &browser->page;
    AUTO_FREE char *url = file_url(path);
    if (!url)
        return error_set(error, -errno, "cannot read \"%s\": %s", path, strerror(errno));
    json_auto_t *result = devtools_call(page->devtools, page->session, "Page.navigate",
                                        json_pack("{ss}", "url", url));
    if (!result)
        return error_set(error, -EPIPE, "cannot show \"%s\": %s", path,
                         devtools_message(page->devtools));
    const char *refusal = json_string_value(json_object_get(result, "errorText"));
    if (refusal)
        return error_set(error, -EIO, "cannot show \"%s\": %s", path, refusal);
    uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    while (clock_now_ns() < deadline_ns && !interrupted) {
        json_auto_t *loaded = page_call(page, "() => document.readyState === 'complete'", NULL);
        if (json_is_true(loaded))
            return 0;
        usleep(POLL_US);
    }
    return error_set(error, -ETIMEDOUT, "\"%s\" did not finish loading", path);
}

int browser_examine(struct browser *browser, const char *path, json_t **features,
                    struct error *error)
{
    int status = browser_load(browser, path, error);
    if (status < 0)
        return status;
    usleep(SETTLE_US);
    *features = page_features(&browser->page);
    return *features ? 0 : error_set(error, -EIO, "cannot take the features of \"%s\"", path);
}

static int remove_entry(const char *path, UNUSED const struct stat *details, UNUSED int kind,
                        UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void browser_close(struct browser *browser)
{
    devtools_close(browser->page.devtools);
    if (browser->pid > 0) {
        siginfo_t ended = {0};
        for (int i = 0; i < 250 && !ended.si_pid; i++) {
            usleep(POLL_US);
            waitid(P_PID, (id_t)browser->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        }
        /* Its helpers could still be writing to the profile. */
        kill(-browser->pid, SIGKILL);
        waitpid(browser->pid, NULL, 0);
    }
    if (browser->folder)
        nftw(browser->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(browser->folder);
    *browser = (struct browser){0};
}
