/* Checks the library and hwctld against what the kernel itself then reports. */
#include "cli/command.h"
#include "cli/hwctl/hwctl.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/progress.h"
#include "hwctl/cpus.h"
#include "hwctl/domain.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define PATIENCE_NS (3 * NS_PER_S)

enum verdict {
    PASSED,
    FAILED,
    SKIPPED
};

struct limit_pair {
    uint32_t min_khz;
    uint32_t max_khz;
};

/* One cluster under test. */
struct trial {
    const struct board *board;
    size_t index;
    const struct hwctl_cluster *cluster;
    cpu_set_t cpus;
    struct sysfs_path cpu_folder;
    struct domains domains;
    struct limit_pair found[CPU_SETSIZE]; /* for each domain */
    struct error detail;
};

static enum verdict pass_on_message(struct trial *trial, enum verdict verdict)
{
    error_format(&trial->detail, "%s", hwctl_message(trial->board->hwctl));
    return verdict;
}

static struct limit_pair read_limits(const struct trial *trial, const struct domain *domain)
{
    struct sysfs_path folder;
    sysfs_path(&folder, "%s/%s", trial->cpu_folder.text, domain->folder);
    struct limit_pair limits = {0};
    sysfs_read_u32(folder.text, "scaling_min_freq", &limits.min_khz);
    sysfs_read_u32(folder.text, "scaling_max_freq", &limits.max_khz);
    return limits;
}

/* Waits for every domain to show `khz`, or if that is 0, the limits that it had at first. */
static enum verdict expect_limits(struct trial *trial, uint32_t khz)
{
    uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    for (size_t i = 0; i < trial->domains.count; i++) {
        const struct domain *domain = &trial->domains.items[i];
        uint32_t step = domain_round_up(domain, khz);
        struct limit_pair expected = khz ? (struct limit_pair){step, step} : trial->found[i], seen;
        while (seen = read_limits(trial, domain), memcmp(&seen, &expected, sizeof seen) != 0) {
            if (clock_now_ns() > deadline_ns) {
                error_format(&trial->detail, "%s shows %u to %u kHz, not %u to %u%s",
                             domain->folder, seen.min_khz, seen.max_khz, expected.min_khz,
                             expected.max_khz,
                             seen.max_khz < expected.max_khz ? "; is it capped by heat?" : "");
                return FAILED;
            }
            nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
        }
    }
    return PASSED;
}

static enum verdict try_pinning(struct trial *trial)
{
    struct hwctl *hwctl = trial->board->hwctl;
    cpu_set_t before, during, after;
    sched_getaffinity(0, sizeof before, &before);
    int result = hwctl_pin_process(hwctl, 0, trial->index);
    if (result < 0)
        return pass_on_message(trial, result == -ENXIO ? SKIPPED : FAILED);
    sched_getaffinity(0, sizeof during, &during);
    if (hwctl_release(hwctl) < 0)
        return pass_on_message(trial, FAILED);
    sched_getaffinity(0, sizeof after, &after);
    if (cpus_within(&during, &trial->cpus) && CPU_EQUAL(&before, &after))
        return PASSED;
    struct cpus_text texts[3];
    error_format(&trial->detail, "the CPUs were %.100s, then %.100s, then %.100s",
                 cpus_format(&before, &texts[0]), cpus_format(&during, &texts[1]),
                 cpus_format(&after, &texts[2]));
    return FAILED;
}

static enum verdict need_cpufreq(struct trial *trial)
{
    int method = hwctl_method(trial->board->hwctl, trial->index);
    return method == HWCTL_CPUFREQ ? PASSED : pass_on_message(trial, method < 0 ? FAILED : SKIPPED);
}

static enum verdict try_frequencies(struct trial *trial)
{
    struct hwctl *hwctl = trial->board->hwctl;
    const struct hwctl_cluster *cluster = trial->cluster;
    enum verdict verdict = need_cpufreq(trial);
    if (verdict != PASSED)
        return verdict;
    const uint32_t steps[] = {cluster->min_khz, cluster->max_khz,
                              cluster->steps_khz[cluster->step_count / 2]};
    for (size_t i = 0; i < ARRAY_SIZE(steps) && verdict == PASSED; i++) {
        verdict = hwctl_set_frequency(hwctl, trial->index, steps[i], steps[i]) < 0
                      ? pass_on_message(trial, FAILED)
                      : expect_limits(trial, steps[i]);
    }
    if (hwctl_release(hwctl) < 0)
        return pass_on_message(trial, FAILED);
    return verdict == PASSED ? expect_limits(trial, 0) : verdict;
}

/* Holds the frequency until it is killed, or until the test ends and the pipe with it. */
static _Noreturn void hold_until_killed(const struct trial *trial, const int lifeline[2])
{
    close(lifeline[1]);
    struct hwctl *hwctl;
    if (hwctl_open(trial->board->sysfs, &hwctl) == 0)
        hwctl_set_frequency(hwctl, trial->index, trial->cluster->min_khz, trial->cluster->min_khz);
    _exit(read(lifeline[0], &(char){0}, 1) < 0);
}

static enum verdict try_killing(struct trial *trial)
{
    enum verdict verdict = need_cpufreq(trial);
    if (verdict != PASSED)
        return verdict;
    int lifeline[2] = {-1, -1};
    pid_t holder = pipe(lifeline) < 0 ? -1 : fork();
    if (holder == 0)
        hold_until_killed(trial, lifeline);
    if (holder < 0) {
        error_format(&trial->detail, "cannot start a process: %s", strerror(errno));
        verdict = FAILED;
    } else {
        verdict = expect_limits(trial, trial->cluster->min_khz);
        kill(holder, SIGKILL);
        waitpid(holder, NULL, 0);
    }
    cleanup_close(&lifeline[0]);
    cleanup_close(&lifeline[1]);
    return verdict == PASSED ? expect_limits(trial, 0) : verdict;
}

/* Prints each result, or adds it to `results` if there are those. Returns how many failed. */
static int test_cluster(struct trial *trial, json_t *results)
{
    static const char *const verdict_names[] = {"passed", "failed", "skipped"};
    static const struct {
        const char *name;
        enum verdict (*run)(struct trial *trial);
    } checks[] = {
        {"pinning", try_pinning}, {"frequency", try_frequencies}, {"killed holder", try_killing}};

    for (size_t i = 0; i < trial->domains.count; i++)
        trial->found[i] = read_limits(trial, &trial->domains.items[i]);
    int failures = 0;
    for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
        trial->detail.message[0] = '\0';
        progress_start("Checking %s: %s", trial->cluster->name, checks[i].name);
        enum verdict verdict = checks[i].run(trial);
        progress_stop();
        failures += verdict == FAILED;
        const char *detail = trial->detail.message;
        if (results)
            json_array_append_new(results,
                                  json_pack("{s:s, s:s, s:s, s:s}", "cluster", trial->cluster->name,
                                            "check", checks[i].name, "result",
                                            verdict_names[verdict], "detail", detail));
        else
            printf("%-7s  %-13s  %s%s%s\n", trial->cluster->name, checks[i].name,
                   verdict_names[verdict], *detail ? ": " : "", detail);
        fflush(stdout);
    }
    return failures;
}

static int test_board(const struct board *board, void *context)
{
    json_t *results = context;
    int failures = 0;
    for (size_t i = 0; i < hwctl_cluster_count(board->hwctl); i++) {
        struct trial trial = {
            .board = board, .index = i, .cluster = hwctl_cluster(board->hwctl, i)};
        trial.cpus = board_cluster_cpus(trial.cluster);
        sysfs_path(&trial.cpu_folder, "%s/" SYSFS_CPU_FOLDER, board->sysfs);
        int result = domains_find(trial.cpu_folder.text, &trial.cpus, &trial.domains);
        failures += result < 0 ? command_fail("out of memory") : test_cluster(&trial, results);
        domains_clear(&trial.domains);
    }
    if (results && command_print_json(stdout, json_pack("{s:b, s:O}", "passed", failures == 0,
                                                        "checks", results)) != STATUS_DONE)
        return STATUS_FAILED;
    return failures == 0 ? STATUS_DONE : STATUS_FAILED;
}

int hwctl_selftest_main(int argc, char **argv)
{
    bool json = false;
    const struct options options = {
        .command = "eoffload hwctl selftest",
        .description = "For each cluster, applies a pin and three frequencies, checks them in the\n"
                       "kernel, releases them and checks again; then kills a holder.",
        .flags = (const struct flag[]){{"json", NULL, "print JSON", .is_set = &json}, {0}},
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    json_t *results = json ? json_array() : NULL;
    status = json && !results ? command_fail("out of memory") : board_use(test_board, results);
    json_decref(results);
    return status;
}
