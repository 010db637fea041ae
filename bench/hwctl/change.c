/*
 * Times a change of setting through hwctld, beside the same writes and system calls made directly.
 * The sysfs tree is of ordinary files in /dev/shm; the threads and their CPUs are real.
 */
#include "common/clock.h"
#include "common/file.h"
#include "hwctl/cpus.h"
#include "hwctl/hwctl.h"
#include "hwctl/sysfs.h"
#include "hwctl/threads.h"

#include <err.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#define ROUNDS 2000
#define THREADS 24
#define TARGET_US 1000.0
#define LOWEST_KHZ 400000

enum {
    LITTLE,
    BIG,
    WIDE,
    WIDE_POLICIES = 12,
    FIRST_WIDE_CPU = 1000
};

static char root[] = "/dev/shm/eoffload-bench-XXXXXX";
static struct hwctl *hwctl;
static pid_t program;

static void check(int result)
{
    if (result < 0)
        errx(1, "%s (%s)", strerror(-result), hwctl_message(hwctl));
}

static void put(const char *folder, const char *name, const char *text)
{
    struct sysfs_path path;
    check(file_make_directories(folder, 0755));
    check(file_append(sysfs_path(&path, "%s/%s", folder, name), text, strlen(text)));
}

static const char *policy_folder(struct sysfs_path *path, unsigned cpu)
{
    return sysfs_path(path, "%s/" SYSFS_CPU_FOLDER "/cpufreq/policy%u", root, cpu);
}

static void add_cpu(unsigned cpu, const char *max_khz)
{
    struct sysfs_path folder, item;
    put(sysfs_path(&folder, "%s/" SYSFS_CPU_FOLDER, root), "online", sysfs_path(&item, "%u ", cpu));
    policy_folder(&folder, cpu);
    put(folder.text, "cpuinfo_min_freq", "400000");
    put(folder.text, "scaling_min_freq", "400000");
    put(folder.text, "cpuinfo_max_freq", max_khz);
    put(folder.text, "scaling_max_freq", max_khz);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

static void remove_tree(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_tree(void)
{
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) < 0 || CPU_COUNT(&own) < 2)
        errx(1, "this benchmark needs two CPUs");
    if (!mkdtemp(root))
        err(1, "cannot create %s", root);
    atexit(remove_tree);
    unsigned first = cpus_next(&own, 0);
    add_cpu(first, "1400000");
    add_cpu(cpus_next(&own, first + 1), "2000000");
    for (unsigned i = 0; i < WIDE_POLICIES; i++)
        add_cpu(FIRST_WIDE_CPU + i, "5000000");
}

static void *sleep_for_good(UNUSED void *argument)
{
    for (;;)
        pause();
    return NULL;
}

/* It ends with us. */
static void start_program(void)
{
    int ready[2];
    if (pipe(ready) < 0 || (program = fork()) < 0)
        err(1, "cannot start a process");
    if (program == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pthread_t thread;
        for (int i = 1; i < THREADS; i++)
            pthread_create(&thread, NULL, sleep_for_good, NULL);
        close(ready[1]);
        sleep_for_good(NULL);
    }
    close(ready[1]);
    if (read(ready[0], &(char){0}, 1) != 0)
        err(1, "cannot wait for the process");
    close(ready[0]);
}

/* What one round changes. */
struct change {
    const char *name;
    size_t cluster;
    bool frequency;
    bool pin;
    bool from_rest; /* the lease is released, untimed, after each round */
};

static uint32_t khz_in_round(unsigned round)
{
    return LOWEST_KHZ + 100000 * (1 + round % 7);
}

static void change_through_hwctld(const struct change *change, unsigned round)
{
    uint32_t khz = khz_in_round(round);
    if (change->frequency && hwctl_set_frequency(hwctl, change->cluster, khz, khz) != HWCTL_CPUFREQ)
        errx(1, "%s", hwctl_message(hwctl));
    if (change->pin)
        check(hwctl_pin_process(hwctl, program, round % 2));
}

static int set_affinity(pid_t thread, void *cpus)
{
    return sched_setaffinity(thread, sizeof(cpu_set_t), cpus);
}

static void change_directly(const struct change *change, unsigned round)
{
    const struct hwctl_cluster *cluster = hwctl_cluster(hwctl, change->cluster);
    for (size_t i = 0; change->frequency && i < cluster->cpu_count; i++) {
        struct sysfs_path folder;
        policy_folder(&folder, cluster->cpus[i]);
        check(sysfs_write_u32(folder.text, "scaling_max_freq", khz_in_round(round)));
        check(sysfs_write_u32(folder.text, "scaling_min_freq", khz_in_round(round)));
    }
    if (change->pin) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(hwctl_cluster(hwctl, round % 2)->cpus[0], &cpus);
        check(threads_visit((struct threads){program, true}, set_affinity, &cpus));
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Fills `times` with microseconds, in ascending order. */
static void measure(void (*act)(const struct change *, unsigned), const struct change *change,
                    double *times)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now_ns();
        act(change, round);
        times[round] = (double)(clock_now_ns() - start) / NS_PER_US;
        if (change->from_rest)
            check(hwctl_release(hwctl));
    }
    check(hwctl_release(hwctl));
    qsort(times, ROUNDS, sizeof *times, compare_times);
}

int main(void)
{
    static const struct change changes[] = {
        {"frequency, one policy", BIG, .frequency = true},
        {"frequency, 12 policies", WIDE, .frequency = true},
        {"cluster, 24 threads", BIG, .pin = true},
        {"frequency and cluster", BIG, .frequency = true, .pin = true},
        {"both, after a release", BIG, .frequency = true, .pin = true, .from_rest = true},
    };
    static double ours[ARRAY_SIZE(changes)][ROUNDS], direct[ROUNDS];
    make_tree();
    start_program();
    check(hwctl_open(root, &hwctl));
    check(hwctl_method(hwctl, BIG));
    /* hwctld goes first: it would rightly take the direct writes for another program's. */
    for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
        measure(change_through_hwctld, &changes[i], ours[i]);

    printf("%-24s %10s %10s %10s %6s\n", "change", "median us", "99% us", "direct us", "ratio");
    bool met = true;
    for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
        measure(change_directly, &changes[i], direct);
        double median = ours[i][ROUNDS / 2], kernel = direct[ROUNDS / 2];
        printf("%-24s %10.0f %10.0f %10.0f %6.1f\n", changes[i].name, median,
               ours[i][ROUNDS * 99 / 100], kernel, median / kernel);
        met &= median - kernel < TARGET_US;
    }
    printf("Under %.0f us beyond the direct time: %s\n", TARGET_US, met ? "yes" : "no");
    hwctl_close(hwctl);
    return met ? 0 : 1;
}
