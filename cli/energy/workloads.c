#include "cli/energy/workloads.h"

#include "common/clock.h"
#include "common/macros.h"
#include "common/random.h"
#include "predictor/energy/features.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define TICK_NS (10 * NS_PER_MS)
#define BLOCK_BYTES 4096
#define MAPPED_BYTES (16 * BLOCK_BYTES)

struct workload_files {
    int scratch; /* in memory, so that calibrating wears no disk */
    int sockets[2];
};

static char block[BLOCK_BYTES];

/* Keeps results from being optimised away. */
static volatile uint64_t sink;

static void compute_a_millisecond(UNUSED const struct workload_files *files)
{
    uint64_t state = sink;
    for (uint64_t end = clock_now_ns() + NS_PER_MS; clock_now_ns() < end;) {
        for (int i = 0; i < 20000; i++)
            state ^= random_next(&state);
    }
    sink = state;
}

static void read_block(const struct workload_files *files)
{
    sink = (uint64_t)pread(files->scratch, block, sizeof block, 0);
}

static void write_block(const struct workload_files *files)
{
    sink = (uint64_t)pwrite(files->scratch, block, sizeof block, 0);
}

static void look_up_file(UNUSED const struct workload_files *files)
{
    struct stat status;
    sink = (uint64_t)stat("/dev/null", &status);
}

static void open_file(UNUSED const struct workload_files *files)
{
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    cleanup_close(&fd);
}

static void touch_new_memory(UNUSED const struct workload_files *files)
{
    char *memory =
        mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
        memset(memory, 1, MAPPED_BYTES);
        munmap(memory, MAPPED_BYTES);
    }
}

static void pass_message(const struct workload_files *files)
{
    if (send(files->sockets[0], block, sizeof block, 0) > 0)
        recv(files->sockets[1], block, sizeof block, 0);
}

static void nap(UNUSED const struct workload_files *files)
{
    ppoll(NULL, 0, &(struct timespec){.tv_nsec = 100 * NS_PER_US}, NULL);
}

#define CPU ENERGY_BIT(ENERGY_CPU_SECONDS)
#define MEMORY (ENERGY_BIT(ENERGY_MEMORY_MAPPING) | ENERGY_BIT(ENERGY_MINOR_FAULTS))
#define MESSAGES (ENERGY_BIT(ENERGY_SEND) | ENERGY_BIT(ENERGY_RECEIVE))

/* Each kind comes at two rates, so that one is left to learn from while the other is held out. */
const struct workload workloads[] = {
    {WORKLOAD_IDLE, NULL, 0, false, 0},
    {"cpu-light", compute_a_millisecond, 3, false, CPU},
    {"cpu-one", compute_a_millisecond, 10, false, CPU},
    {"read-light", read_block, 200, false, ENERGY_BIT(ENERGY_READ)},
    {"read-heavy", read_block, 1000, false, ENERGY_BIT(ENERGY_READ)},
    {"write-light", write_block, 200, false, ENERGY_BIT(ENERGY_WRITE)},
    {"write-heavy", write_block, 1000, false, ENERGY_BIT(ENERGY_WRITE)},
    {"stat-light", look_up_file, 200, false, ENERGY_BIT(ENERGY_STAT)},
    {"stat-heavy", look_up_file, 1000, false, ENERGY_BIT(ENERGY_STAT)},
    {"open-light", open_file, 100, false, ENERGY_BIT(ENERGY_OPEN)},
    {"open-heavy", open_file, 500, false, ENERGY_BIT(ENERGY_OPEN)},
    {"memory-light", touch_new_memory, 10, false, MEMORY},
    {"memory-heavy", touch_new_memory, 50, false, MEMORY},
    {"socket-light", pass_message, 100, false, MESSAGES},
    {"socket-heavy", pass_message, 500, false, MESSAGES},
    {"wake-light", nap, 8, false, ENERGY_BIT(ENERGY_CONTEXT_SWITCHES)},
    {"wake-heavy", nap, 40, false, ENERGY_BIT(ENERGY_CONTEXT_SWITCHES)},
    {"cpu-all-half", compute_a_millisecond, 5, true, CPU},
    {WORKLOAD_FULL_LOAD, compute_a_millisecond, 10, true, CPU},
};
const size_t workload_count = ARRAY_SIZE(workloads);

static void run_ticks(const struct workload *workload, const struct workload_files *files,
                      uint64_t ticks)
{
    uint64_t start_ns = clock_now_ns();
    /* Idling takes one sleep, or the wake-ups would count as idle power. */
    for (uint64_t tick = workload->step ? 1 : ticks; tick <= ticks; tick++) {
        for (unsigned i = 0; workload->step && i < workload->steps_a_tick; i++)
            workload->step(files);
        struct timespec end = clock_timespec(start_ns + tick * TICK_NS);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    }
}

static int run_on_cpus(const struct workload *workload, const struct workload_files *files,
                       uint64_t ticks)
{
    cpu_set_t cpus;
    int result = 0, copies = 1;
    if (workload->on_every_cpu && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        copies = CPU_COUNT(&cpus);
    for (int i = 1; i < copies && result == 0; i++) {
        pid_t child = fork();
        if (child == 0) {
            run_ticks(workload, files, ticks);
            _exit(EXIT_SUCCESS);
        }
        result = child < 0 ? -errno : 0;
    }
    run_ticks(workload, files, ticks);
    while (wait(NULL) > 0)
        continue;
    return result;
}

int workload_run(const char *name, double seconds)
{
    const struct workload *workload = workloads, *end = workloads + workload_count;
    while (workload < end && strcmp(workload->name, name) != 0)
        workload++;
    if (workload == end)
        return -ENOENT;
    AUTO_CLOSE int scratch = memfd_create("scratch", MFD_CLOEXEC);
    struct workload_files files = {.scratch = scratch};
    if (scratch < 0 || write(scratch, block, sizeof block) < 0 ||
        socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, files.sockets) < 0)
        return -errno;
    int result = run_on_cpus(workload, &files, (uint64_t)ceil(seconds / clock_seconds(TICK_NS)));
    close(files.sockets[0]);
    close(files.sockets[1]);
    return result;
}
