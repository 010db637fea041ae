/*
 * The program's parent is a monitor process of our own. As a subreaper it collects the usage of
 * exactly this tree, orphans included, and its exit detaches whatever is still being traced.
 */
#include "hwctl/sense/counter.h"

#include "common/clock.h"
#include "common/log.h"
#include "hwctl/sense/counter_ebpf.h"
#include "hwctl/sense/counter_ptrace.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

const char *const counter_method_names[] = {"auto", "ebpf", "ptrace", "none", NULL};

/* Mapped in the caller, the monitor and, until its exec, the program. */
struct shared {
    pid_t program;
    uint64_t start_ns;
    int failure;
    struct error error;
    struct counter_result result;
};

/* The monitor sends the caller a byte when it is ready and another when the program has ended. In
 * between, the caller sends one, which the program waits for. */
struct monitor {
    const struct counter_job *job;
    struct shared *shared;
    int socket;
    sigset_t caller_mask;
    struct sigaction caller_on_child;
    struct counter_ebpf *ebpf;
    struct counter_tracer *tracer;
};

static void send_byte(int socket)
{
    send(socket, "", 1, MSG_NOSIGNAL);
}

static bool receive_byte(int socket)
{
    char byte;
    return TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) == 1;
}

static _Noreturn void be_program(const struct monitor *monitor)
{
    if (receive_byte(monitor->socket)) {
        sigaction(SIGCHLD, &monitor->caller_on_child, NULL);
        sigprocmask(SIG_SETMASK, &monitor->caller_mask, NULL);
        monitor->shared->start_ns = clock_now_ns();
        monitor->job->become(monitor->job->context);
    }
    _exit(EXIT_FAILURE);
}

static int attach(struct monitor *monitor)
{
    struct shared *shared = monitor->shared;
    enum counter_method method = shared->result.method = monitor->job->method;
    if (method == COUNTER_NONE)
        return 0;
    if (method != COUNTER_PTRACE) {
        shared->result.method = COUNTER_EBPF;
        int result = counter_ebpf_attach(shared->program, &monitor->ebpf, &shared->error);
        if (result == 0 || method == COUNTER_EBPF)
            return result;
        log_info("%s", shared->error.message);
    }
    shared->result.method = COUNTER_PTRACE;
    return counter_tracer_attach(shared->program, &monitor->tracer, &shared->error);
}

static void follow(const struct monitor *monitor)
{
    struct counter_result *result = &monitor->shared->result;
    int status;
    for (pid_t task; (task = waitpid(-1, &status, __WALL)) > 0;) {
        if (monitor->tracer)
            counter_tracer_handle(monitor->tracer, task, status);
        if (task == monitor->shared->program && !WIFSTOPPED(status)) {
            result->wait_status = status;
            if (!monitor->job->waits_for_all)
                break;
        }
    }
    result->elapsed_seconds = clock_seconds(clock_now_ns() - monitor->shared->start_ns);

    siginfo_t ended = {0};
    while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !result->left_running) {
        result->left_running = ended.si_pid == 0 || ended.si_code == CLD_TRAPPED;
        if (!result->left_running)
            waitpid(ended.si_pid, NULL, __WALL);
        ended.si_pid = 0;
    }
}

static double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int collect(const struct monitor *monitor)
{
    struct counter_result *result = &monitor->shared->result;
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    result->usage = (struct counter_usage){
        .seconds = result->elapsed_seconds,
        .user_seconds = timeval_seconds(usage.ru_utime),
        .system_seconds = timeval_seconds(usage.ru_stime),
        .minor_faults = (uint64_t)usage.ru_minflt,
        .major_faults = (uint64_t)usage.ru_majflt,
        .voluntary_switches = (uint64_t)usage.ru_nvcsw,
        .forced_switches = (uint64_t)usage.ru_nivcsw,
    };
    result->was_executed = true;
    if (monitor->ebpf)
        return counter_ebpf_collect(monitor->ebpf, result, &monitor->shared->error);
    if (monitor->tracer)
        counter_tracer_collect(monitor->tracer, result);
    return 0;
}

/* Runs with all signals blocked. Its exit releases the counters. */
static _Noreturn void be_monitor(struct monitor *monitor)
{
    struct shared *shared = monitor->shared;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &monitor->caller_on_child);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t program = fork();
    if (program == 0)
        be_program(monitor);
    shared->program = program;
    int result = program < 0 ? error_set(&shared->error, -errno, "cannot start a process: %m")
                             : attach(monitor);
    if (result == 0) {
        send_byte(monitor->socket);
        follow(monitor);
        send_byte(monitor->socket);
        result = collect(monitor);
    } else if (program > 0) {
        kill(program, SIGKILL);
        waitpid(program, NULL, 0);
    }
    shared->failure = result;
    _exit(EXIT_SUCCESS);
}

static int supervise(const struct counter_job *job, struct shared *shared)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return error_set(&shared->error, -errno, "cannot make a socket pair: %m");
    AUTO_CLOSE int socket = sockets[0];
    struct monitor monitor = {.job = job, .shared = shared, .socket = sockets[1]};
    shared->failure = error_set(&shared->error, -ECHILD, "the counting process was killed");

    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &monitor.caller_mask);
    pid_t child = fork();
    if (child == 0) {
        close(socket);
        be_monitor(&monitor);
    }
    if (child < 0)
        shared->failure = error_set(&shared->error, -errno, "cannot start a process: %m");
    pthread_sigmask(SIG_SETMASK, &monitor.caller_mask, NULL);
    close(monitor.socket);

    if (receive_byte(socket)) {
        job->on_start(job->context, shared->program);
        send_byte(socket);
        receive_byte(socket);
        job->on_end(job->context);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return shared->failure;
}

/* It builds on CPU time rather than time on a CPU, as that leaves out what a hypervisor stole. */
double counter_free_seconds(const struct counter_usage *usage, const struct counter_pace *pace)
{
    double busy = (usage->user_seconds + usage->system_seconds) / fmax(pace->width, 1);
    return fmin(fmax(pace->asleep_seconds + busy, pace->longest_sleep), usage->seconds);
}

unsigned counter_usable_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (unsigned)CPU_COUNT(&cpus) : 1;
}

int counter_run(const struct counter_job *job, struct counter_result *result, struct error *error)
{
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_set(error, -ENOMEM, "out of memory");
    int failure = supervise(job, shared);
    if (failure < 0)
        error_format(error, "%s", shared->error.message);
    else
        *result = shared->result;
    munmap(shared, sizeof *shared);
    return failure;
}
