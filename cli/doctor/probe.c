#include "cli/doctor/probe.h"

#include "cli/child.h"
#include "common/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define TIME_LIMIT_S 60

/* The library's last line names the cause better than an error code does. */
static void explain(struct probe *probe, int wait_status, int messages)
{
    const char prefix[] = "eoffload: ";
    char text[4096] = {0};
    const char *line = NULL;
    if (probe->reached >= PROBE_LOADED && pread(messages, text, sizeof text - 1, 0) > 0) {
        for (const char *at = text; (at = strstr(at, prefix)); at++)
            line = at + strlen(prefix);
    }
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) != SIGALRM)
        snprintf(probe->trouble, sizeof probe->trouble, "a driver crashed: %s",
                 strsignal(WTERMSIG(wait_status)));
    else if (line)
        snprintf(probe->trouble, sizeof probe->trouble, "%.*s", (int)strcspn(line, "\n"), line);
    else if (WIFSIGNALED(wait_status))
        snprintf(probe->trouble, sizeof probe->trouble, "no answer within %d s", TIME_LIMIT_S);
    else if (WEXITSTATUS(wait_status) != 0)
        snprintf(probe->trouble, sizeof probe->trouble,
                 PROBE_PROGRAM " ended with status %d; is eoffload installed whole?",
                 WEXITSTATUS(wait_status));
    probe->was_killed = WIFSIGNALED(wait_status);
}

/* `variables` are names and values in turn, and then NULL. */
static void run_errand(const char *errand, const char *library, const char *program,
                       const char *const *variables, struct probe *probe)
{
    *probe = (struct probe){0};
    AUTO_FREE char *path = child_find_library(PROBE_PROGRAM);
    AUTO_CLOSE int findings = memfd_create("findings", MFD_CLOEXEC);
    AUTO_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t child = messages >= 0 && ftruncate(findings, sizeof *probe) == 0 ? fork() : -1;
    if (child == 0) {
        alarm(TIME_LIMIT_S);
        dup2(messages, STDERR_FILENO);
        dup2(messages, STDOUT_FILENO);
        dup2(findings, STDIN_FILENO);
        setenv("EOFFLOAD_REPORT", "", 1);
        for (const char *const *pair = variables; *pair; pair += 2)
            setenv(pair[0], pair[1], 1);
        execl(path ? path : PROBE_PROGRAM, PROBE_PROGRAM, errand, library, program, NULL);
        _exit(127);
    }
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child &&
        pread(findings, probe, sizeof *probe, 0) == sizeof *probe)
        explain(probe, status, messages);
    else
        snprintf(probe->trouble, sizeof probe->trouble, "cannot start a process: %s",
                 strerror(errno));
}

void probe_settings(const char *program, const char *core, struct probe *probe)
{
    run_errand("settings", core, program, (const char *const[]){NULL}, probe);
}

void probe_library(const char *name, struct probe *probe)
{
    run_errand("library", name, "eoffload", (const char *const[]){NULL}, probe);
}

void probe_local(const char *stub, const char *core, struct probe *probe)
{
    const char *const variables[] = {
        "OPENCL_LAYERS", stub, "EOFFLOAD_SERVERS", "", "EOFFLOAD_DEVICES", "local", "EOFFLOAD_LOG",
        "off",           NULL};
    run_errand("local", core, "eoffload", variables, probe);
}

/* With no checkpoints, every read crosses the link. */
void probe_server(const char *program, const char *address, const char *core,
                  enum probe_effort effort, struct probe *probe)
{
    const char *const variables[] = {"EOFFLOAD_SERVERS",
                                     address,
                                     "EOFFLOAD_DEVICES",
                                     "server",
                                     "EOFFLOAD_OUTAGE",
                                     "0",
                                     "EOFFLOAD_LOG",
                                     "warn",
                                     NULL};
    run_errand(effort == PROBE_THOROUGH ? "server" : "link", core, program, variables, probe);
}
