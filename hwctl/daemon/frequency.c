#include "hwctl/daemon/frequency.h"

#include "common/clock.h"
#include "common/log.h"
#include "hwctl/cpus.h"
#include "hwctl/daemon/clamp.h"
#include "hwctl/daemon/policy.h"
#include "hwctl/daemon/records.h"
#include "hwctl/hwctl.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

static struct sysfs_path cpu_folder;
static struct policy *policies[CPU_SETSIZE]; /* by number */
static cpu_set_t known;                      /* the numbers that have one */
static cpu_set_t awaited;                    /* those that were offline when they were let go */
static int writer_lock = -1;

static void add_policy(struct policy *policy)
{
    policies[policy->number] = policy;
    CPU_SET(policy->number, &known);
}

static int recover_policy(json_t *record)
{
    struct policy *policy = policy_from_record(cpu_folder.text, record);
    if (!policy || policies[policy->number]) {
        policy_free(policy);
        return -EINVAL;
    }
    add_policy(policy);
    return 0;
}

int frequency_start(const char *sysfs)
{
    sysfs_path(&cpu_folder, "%s/" SYSFS_CPU_FOLDER, sysfs);
    records_recover(POLICY_RECORD, recover_policy);
    size_t left = (size_t)CPU_COUNT(&known);
    frequency_retry(NULL);
    cpus_for_each (number, &known)
        left -= policies[number]->changed;
    return (int)left;
}

/* A test tree can be removed, and another put in its place. */
static bool tree_is_gone(void)
{
    return access(cpu_folder.text, F_OK) < 0 && errno == ENOENT;
}

void frequency_stop(void)
{
    cpus_for_each (number, &known) {
        if (policies[number]->changed && tree_is_gone())
            records_drop(POLICY_RECORD, number);
        policy_free(TAKE(policies[number]));
    }
    CPU_ZERO(&known);
}

/* Policies come to light as their CPUs come online. */
static void discover(const cpu_set_t *cpus)
{
    cpu_set_t covered, present;
    CPU_ZERO(&covered);
    cpus_for_each (number, &known)
        CPU_OR(&covered, &covered, &policies[number]->domain.cpus);
    if (cpus_within(cpus, &covered))
        return;
    sysfs_read_cpus(cpu_folder.text, "present", &present);
    CPU_OR(&present, &present, cpus);
    struct domains domains;
    domains_find(cpu_folder.text, &present, &domains);
    for (size_t i = 0; i < domains.count; i++) {
        struct domain *domain = &domains.items[i];
        struct policy *policy =
            cpus_overlap(&domain->cpus, &covered) ? NULL : policy_new(cpu_folder.text, domain);
        if (policy) {
            add_policy(policy);
            CPU_OR(&covered, &covered, &domain->cpus);
        }
    }
    domains_clear(&domains);
}

/* The numbers of the policies that govern any of `cpus`. */
static cpu_set_t policies_of(const cpu_set_t *cpus)
{
    cpu_set_t numbers;
    CPU_ZERO(&numbers);
    cpus_for_each (number, &known) {
        if (cpus_overlap(&policies[number]->domain.cpus, cpus))
            CPU_SET(number, &numbers);
    }
    return numbers;
}

static int check_writable(const struct policy *policy, struct error *error)
{
    for (enum side side = SIDE_MIN; side < SIDE_COUNT && !policy->changed; side++) {
        struct sysfs_path path;
        if (access(sysfs_path(&path, "%s/%s", policy->limits.folder, limit_file_names[side]),
                   R_OK | W_OK) == 0)
            continue;
        bool gone = errno == ENOENT && access(policy->limits.folder, F_OK) < 0;
        if (!gone)
            return error_set(error, -errno, "cannot write %s: %s%s", path.text, strerror(errno),
                             errno == EACCES ? "; run hwctld as root and join its group" : "");
    }
    return 0;
}

/* Only schedutil, and vendors' variants of it, heed a thread's clamps. */
static bool follows_clamps(const struct policy *policy)
{
    struct sysfs_text governor;
    sysfs_read(policy->limits.folder, "scaling_governor", &governor);
    return strncmp(governor.text, "sched", strlen("sched")) == 0 && clamp_is_supported();
}

int frequency_method(const cpu_set_t *cpus, struct error *error)
{
    discover(cpus);
    cpu_set_t numbers = policies_of(cpus);
    if (CPU_COUNT(&numbers) == 0)
        return error_set(error, HWCTL_PINNING_ONLY, "the kernel has no cpufreq for these CPUs");
    cpus_for_each (number, &numbers) {
        if (check_writable(policies[number], error) < 0)
            return follows_clamps(policies[number]) ? HWCTL_UCLAMP : HWCTL_PINNING_ONLY;
    }
    return HWCTL_CPUFREQ;
}

/*
 * Several users may be able to write the files, and each has an hwctld. Whichever has changed a
 * limit holds this lock. Root does not yield to it, since anybody can take it.
 */
static int lock_for_writing(struct error *error)
{
    if (writer_lock < 0)
        writer_lock = open(cpu_folder.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (flock(writer_lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && geteuid() != 0)
        return error_set(error, -EBUSY, "another user's hwctld holds the frequencies in %s",
                         cpu_folder.text);
    return 0;
}

static void unlock_if_idle(void)
{
    cpus_for_each (number, &known) {
        if (policies[number]->changed)
            return;
    }
    cleanup_close(&writer_lock);
    writer_lock = -1;
}

/* Returns how many were restored, or the first failure; an offline policy is none. */
static int restore_unheld(const cpu_set_t *numbers, struct error *error)
{
    int restored = 0, failure = 0;
    cpus_for_each (number, numbers) {
        struct policy *policy = policies[number];
        if (policy->holders > 0)
            continue;
        bool was_changed = policy->changed;
        struct error cause;
        int result = policy_restore(policy, &cause);
        policy->overwritten = false;
        restored += was_changed && result == 0;
        CPU_CLR(number, &awaited);
        if (policy_is_offline(result)) {
            CPU_SET(number, &awaited);
        } else if (result < 0) {
            log_warn("%s", cause.message);
            failure = failure ? failure : error_set(error, result, "%s", cause.message);
        }
    }
    uint64_t deadline_ns = clock_now_ns() + LIMITS_PATIENCE_NS;
    cpus_for_each (number, numbers) {
        if (policies[number]->holders == 0)
            limits_await(&policies[number]->limits, deadline_ns);
    }
    unlock_if_idle();
    return failure ? failure : restored;
}

static int check_conflicts(const cpu_set_t *held, const cpu_set_t *numbers, struct wish wish,
                           struct error *error)
{
    cpus_for_each (number, numbers) {
        const struct policy *policy = policies[number];
        bool shared = policy->holders > (CPU_ISSET(number, held) ? 1U : 0U);
        struct cpus_text cpus;
        if (shared && !policy_is_held_at(policy, wish))
            return error_set(error, -EBUSY,
                             "another lease holds CPUs %.100s at %u to %u kHz; wait for it, or end "
                             "it with \"eoffload hwctl restore\"",
                             cpus_format(&policy->domain.cpus, &cpus), policy->wanted.khz[SIDE_MIN],
                             policy->wanted.khz[SIDE_MAX]);
    }
    return 0;
}

static void roll_back(const cpu_set_t *touched, const struct range *before, bool within_limits)
{
    cpus_for_each (number, touched) {
        if (policies[number]->holders > 0)
            policy_apply(policies[number], (struct wish){before[number], within_limits}, NULL);
    }
    restore_unheld(touched, NULL);
}

int frequency_set(cpu_set_t *held, const cpu_set_t *cpus, struct wish wish, struct error *error)
{
    cpu_set_t numbers = policies_of(cpus), touched, applied;
    int result = check_conflicts(held, &numbers, wish, error);
    if (result < 0)
        return result;
    result = lock_for_writing(error);

    struct range before[CPU_SETSIZE];
    CPU_ZERO(&touched);
    CPU_ZERO(&applied);
    cpus_for_each (number, &numbers) {
        if (result < 0)
            break;
        before[number] = policies[number]->wanted;
        CPU_SET(number, &touched);
        result = policy_apply(policies[number], wish, error);
        if (result == 0)
            CPU_SET(number, &applied);
        else if (policy_is_offline(result))
            result = 0;
    }
    if (result < 0 || CPU_COUNT(&applied) == 0) {
        roll_back(&touched, before, wish.within_limits);
        return result < 0 ? result : -ENXIO;
    }
    cpus_for_each (number, &touched) {
        struct policy *policy = policies[number];
        policy->holders += CPU_ISSET(number, &applied) && !CPU_ISSET(number, held);
        if (policy->holders > 0)
            CPU_CLR(number, &awaited);
        else if (policy->changed)
            CPU_SET(number, &awaited);
    }
    CPU_OR(held, held, &applied);
    return 0;
}

bool frequency_take_alike(cpu_set_t *held, cpu_set_t *cpus, struct range *range)
{
    if (CPU_COUNT(held) == 0)
        return false;
    *range = policies[cpus_next(held, 0)]->wanted;
    CPU_ZERO(cpus);
    cpus_for_each (number, held) {
        if (memcmp(&policies[number]->wanted, range, sizeof *range) == 0) {
            CPU_OR(cpus, cpus, &policies[number]->domain.cpus);
            CPU_CLR(number, held);
        }
    }
    return true;
}

int frequency_check(const cpu_set_t *held, struct error *error)
{
    int result = 0;
    cpus_for_each (number, held) {
        struct error cause;
        if (policy_check(policies[number], &cause) == -ESTALE && result == 0)
            result = error_set(error, -ESTALE, "%s", cause.message);
    }
    return result;
}

int frequency_release(cpu_set_t *held, const cpu_set_t *cpus, struct error *error)
{
    cpu_set_t numbers = cpus ? policies_of(cpus) : *held;
    CPU_AND(&numbers, &numbers, held);
    int verdict = frequency_check(&numbers, error);
    cpus_for_each (number, &numbers) {
        policies[number]->holders--;
        CPU_CLR(number, held);
    }
    int result = restore_unheld(&numbers, error);
    return result < 0 ? result : verdict;
}

int frequency_retry(struct error *error)
{
    return restore_unheld(&known, error);
}

bool frequency_awaits_cpus(void)
{
    return CPU_COUNT(&awaited) > 0 && !tree_is_gone();
}

bool frequency_has_work(void)
{
    cpus_for_each (number, &known) {
        if (policies[number]->holders == 0 && limits_in_flight(&policies[number]->limits))
            return true;
    }
    return frequency_awaits_cpus();
}
