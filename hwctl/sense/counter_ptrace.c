/*
 * Every call stops its task twice. A seccomp filter would halve that, but it outlives the tracer,
 * and would fail every call of a daemon that the program leaves behind.
 */
#include "hwctl/sense/counter_ptrace.h"

#include "common/clock.h"
#include "common/file.h"
#include "hwctl/sense/tracer_cost.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define PID_LIMIT (4 * 1024 * 1024) /* the kernel's PID_MAX_LIMIT */
#define CALL_STOP (SIGTRAP | 0x80)
#define PROBE_CALLS 150
#define PROBES 4

enum task_state {
    TASK_ABSENT,
    TASK_COMPUTING,
    TASK_IN_CALL
};

struct task {
    uint64_t resumed_ns;
    uint64_t awake_ns;           /* as read_awake_ns gave it, when its call began */
    uint32_t explained_switches; /* voluntary ones: its stops, and the waits already noted */
    uint16_t slot;
    uint8_t state;
};

/* A task's schedstat file, kept open since the next stop is mostly the same task's. */
struct schedstat {
    pid_t id; /* 0 while none is open */
    int fd;
};

struct counter_tracer {
    bool is_counting;
    unsigned computing;
    uint64_t last_event_ns, start_cpu_ns;
    struct schedstat own_file, task_file;
    pid_t own_id;
    uint64_t own_awake_ns; /* at the last event */
    double last_delay;     /* how much of the time before it was no sleep, where that is known */
    struct tracer_timeline timeline;
    uint8_t kinds[CALL_SLOT_COUNT];
    uint64_t calls[CALL_SLOT_COUNT];
    struct task tasks[PID_LIMIT]; /* by thread id; only the pages in use become real */
};

static long request(int what, pid_t task, unsigned long data)
{
    return syscall(SYS_ptrace, what, task, 0, data);
}

static void close_schedstat(struct schedstat *file)
{
    if (file->id)
        cleanup_close(&file->fd);
    file->id = 0;
}

/* The time that a task has spent on a CPU or in the queue for one; 0 if the kernel does not say. */
static uint64_t read_awake_ns(struct schedstat *file, pid_t id)
{
    char text[80], *rest;
    if (file->id != id) {
        close_schedstat(file);
        snprintf(text, sizeof text, "/proc/%d/schedstat", id);
        *file = (struct schedstat){id, open(text, O_RDONLY | O_CLOEXEC)};
    }
    ssize_t length = pread(file->fd, text, sizeof text - 1, 0);
    text[MAX(length, 0)] = '\0';
    uint64_t on_cpu_ns = strtoull(text, &rest, 10);
    return on_cpu_ns + strtoull(rest, NULL, 10);
}

int counter_tracer_attach(pid_t program, struct counter_tracer **tracer, struct error *error)
{
    if (CALL_FAMILY_HERE == CALL_FAMILY_OTHER)
        return error_set(error, -ENOTSUP, "counting with ptrace works only on x86 and Arm");
    struct counter_tracer *made = mmap(NULL, sizeof *made, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made == MAP_FAILED)
        return error_set(error, -ENOMEM, "out of memory");
    if (request(PTRACE_SEIZE, program,
                PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                    PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE) < 0) {
        int result = error_set(error, -errno,
                               "cannot count with ptrace: %m; a debugger, a sandbox or "
                               "kernel.yama.ptrace_scope may forbid it");
        munmap(made, sizeof *made);
        return result;
    }
    made->timeline.cpus = counter_usable_cpus();
    made->own_id = gettid();
    call_slot_find_kinds(made->kinds);
    *tracer = made;
    return 0;
}

/* The size of the register set tells the ABI. Unlike PTRACE_GET_SYSCALL_INFO, this works on the
 * old kernels that many boards run. */
static uint16_t read_slot(pid_t task)
{
    static const struct {
        size_t size, number_offset;
        bool is_32_bit;
    } layouts[] = {
        {27 * 8, 15 * 8, false}, /* x86-64: orig_rax */
        {17 * 4, 11 * 4, true},  /* i386: orig_eax */
        {34 * 8, 8 * 8, false},  /* arm64: x8 */
        {18 * 4, 7 * 4, true},   /* Arm: r7 */
    };
    uint32_t registers[128];
    struct iovec set = {registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &set) == 0) {
        for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
            if (layouts[i].size == set.iov_len)
                return (uint16_t)call_slot(layouts[i].is_32_bit,
                                           registers[layouts[i].number_offset / sizeof *registers]);
        }
    }
    return CALL_SLOT_OUT_OF_RANGE;
}

static void set_state(struct counter_tracer *tracer, struct task *task, enum task_state state)
{
    tracer->computing -= task->state == TASK_COMPUTING;
    tracer->computing += state == TASK_COMPUTING;
    task->state = (uint8_t)state;
}

static void on_call_stop(struct counter_tracer *tracer, pid_t id)
{
    struct task *task = &tracer->tasks[id];
    double seconds = clock_seconds(tracer->last_event_ns - task->resumed_ns);
    tracer_timeline_add_leg(&tracer->timeline, seconds, task->state == TASK_IN_CALL);
    if (task->state == TASK_IN_CALL) {
        tracer->calls[task->slot]++;
        if (tracer->kinds[task->slot] == CALL_SLEEPS)
            tracer->timeline.longest_sleep =
                MAX(tracer->timeline.longest_sleep, seconds - tracer->last_delay);
        set_state(tracer, task, TASK_COMPUTING);
    } else {
        task->slot = read_slot(id);
        task->awake_ns = read_awake_ns(&tracer->task_file, id);
        set_state(tracer, task, TASK_IN_CALL);
    }
}

static void start_counting(struct counter_tracer *tracer)
{
    tracer->is_counting = true;
    tracer->last_event_ns = clock_now_ns();
    tracer->start_cpu_ns = clock_own_cpu_ns();
    tracer->own_awake_ns = read_awake_ns(&tracer->own_file, tracer->own_id);
}

/* A thread that execs takes over the id of its process's first thread. */
static void on_exec(struct counter_tracer *tracer, pid_t id)
{
    unsigned long former_id = (unsigned long)id;
    ptrace(PTRACE_GETEVENTMSG, id, NULL, &former_id);
    struct task *task = &tracer->tasks[id], *former = &tracer->tasks[former_id];
    task->slot = tracer->is_counting ? former->slot : (uint16_t)call_slot_here(SYS_execve);
    uint32_t explained_switches = former->explained_switches;
    former->explained_switches = 0;
    task->explained_switches = explained_switches + (task != former);
    task->awake_ns = read_awake_ns(&tracer->task_file, id);
    set_state(tracer, former, TASK_ABSENT);
    set_state(tracer, task, TASK_IN_CALL);
    if (!tracer->is_counting)
        start_counting(tracer);
}

/* Whether a stopped task has blocked since it was last asked. True if the kernel does not say. */
static bool has_blocked(struct task *task, pid_t id)
{
    static const char key[] = "\nvoluntary_ctxt_switches:";
    /* Any request waits until the task is off its CPU, so that this stop is in the count too. */
    unsigned long unused;
    ptrace(PTRACE_GETEVENTMSG, id, NULL, &unused);
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", id);
    AUTO_FREE char *status = NULL;
    const char *line = file_read(path, MIB, &status, NULL) == 0 ? strstr(status, key) : NULL;
    if (!line)
        return true;
    uint32_t switches = (uint32_t)strtoull(line + strlen(key), NULL, 10);
    bool has_more = switches > task->explained_switches;
    task->explained_switches = switches;
    return has_more;
}

/* A long gap in which every task was in a call is sleep, if the task that ends it had to wait, less
 * what that task and the tracer spent on or waiting for a CPU. A task that exits has not slept,
 * but one that is killed may have. */
static void note_event(struct counter_tracer *tracer, pid_t id, int status)
{
    struct task *task = &tracer->tasks[id];
    uint64_t own_awake_ns = read_awake_ns(&tracer->own_file, tracer->own_id);
    uint64_t now_ns = clock_now_ns();
    double gap = clock_seconds(now_ns - tracer->last_event_ns);
    bool is_long = gap >= TRACER_LONG_S;
    bool has_slept = is_long && tracer->computing == 0 &&
                     (WIFSTOPPED(status) ? has_blocked(task, id) : WIFSIGNALED(status)) &&
                     tracer->kinds[task->slot] != CALL_MANAGES;
    uint64_t awake_ns = is_long ? read_awake_ns(&tracer->task_file, id) : 0;
    tracer->last_delay = clock_seconds(MAX(awake_ns, task->awake_ns) - task->awake_ns +
                                       own_awake_ns - tracer->own_awake_ns);
    tracer_timeline_add_gap(&tracer->timeline, gap, tracer->computing,
                            has_slept ? MAX(gap - tracer->last_delay, 0) : 0);
    tracer->timeline.stops += WIFSTOPPED(status);
    tracer->last_event_ns = now_ns;
    tracer->own_awake_ns = own_awake_ns;
}

void counter_tracer_handle(struct counter_tracer *tracer, pid_t id, int status)
{
    struct task *task = &tracer->tasks[id];
    task->explained_switches += WIFSTOPPED(status);
    if (tracer->is_counting)
        note_event(tracer, id, status);
    if (!WIFSTOPPED(status)) {
        set_state(tracer, task, TASK_ABSENT);
        task->explained_switches = 0;
        close_schedstat(&tracer->task_file);
        return;
    }
    if (task->state == TASK_ABSENT)
        set_state(tracer, task, TASK_COMPUTING);

    int signal = WSTOPSIG(status), event = status >> 16, passed_on = 0;
    if (signal == CALL_STOP) {
        on_call_stop(tracer, id);
    } else if (event == PTRACE_EVENT_EXEC) {
        on_exec(tracer, id);
    } else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        request(PTRACE_LISTEN, id, 0); /* job control: it stays stopped until SIGCONT */
        return;
    } else if (event == 0) {
        passed_on = signal;
    }
    task->resumed_ns = clock_now_ns();
    request(tracer->is_counting ? PTRACE_SYSCALL : PTRACE_CONT, id, (unsigned long)passed_on);
}

static double time_empty_calls(void)
{
    uint64_t start_ns = clock_own_cpu_ns();
    for (int i = 0; i < PROBE_CALLS; i++)
        syscall(SYS_getppid);
    return clock_seconds(clock_own_cpu_ns() - start_ns) / PROBE_CALLS;
}

/* Traces a child that makes empty calls, and that writes what one cost it to `traced_call_s`. */
static void trace_probe(struct tracer_probe *probe, double *traced_call_s)
{
    pid_t child = fork();
    if (child == 0) {
        kill(getpid(), SIGSTOP);
        *traced_call_s = time_empty_calls();
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        return;
    struct counter_tracer *tracer = NULL;
    int status;
    waitpid(child, &status, WUNTRACED);
    counter_tracer_attach(child, &tracer, NULL);
    if (!tracer) {
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
        return;
    }
    kill(child, SIGCONT);
    start_counting(tracer);
    while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status))
        counter_tracer_handle(tracer, child, status);
    double tracer_stop_s =
        clock_seconds(clock_own_cpu_ns() - tracer->start_cpu_ns) / (double)tracer->timeline.stops;
    /* The ratio is low while the two happen to share a CPU, which a long run seldom keeps up. */
    probe->stop_ratio = MAX(probe->stop_ratio, (*traced_call_s - probe->call) / 2 / tracer_stop_s);
    close_schedstat(&tracer->own_file);
    close_schedstat(&tracer->task_file);
    munmap(tracer, sizeof *tracer);
}

void counter_tracer_collect(const struct counter_tracer *tracer, struct counter_result *result)
{
    memcpy(result->calls, tracer->calls, sizeof result->calls);
    result->was_executed = tracer->is_counting;
    if (!tracer->is_counting)
        return;
    struct tracer_timeline timeline = tracer->timeline;
    timeline.tracer_cpu = clock_seconds(clock_own_cpu_ns() - tracer->start_cpu_ns);
    struct tracer_probe probe = {.call = time_empty_calls()};
    double *traced_call_s = mmap(NULL, sizeof *traced_call_s, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (traced_call_s != MAP_FAILED) {
        for (int i = 0; i < PROBES; i++)
            trace_probe(&probe, traced_call_s);
        munmap(traced_call_s, sizeof *traced_call_s);
    }
    tracer_cost_remove(&timeline, &probe, &result->usage);
}
