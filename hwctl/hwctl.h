/*
 * CPU clusters, and leases on their frequencies and on where threads run.
 *
 * A handle is one lease. hwctld, which is started when needed, undoes all that the handle has set
 * when it is released or closed, or when its process dies. A handle is for one thread at a time,
 * and a forked child may only close it. Functions that can fail return a negative errno, and
 * hwctl_message() then says why.
 */
#ifndef HWCTL_HWCTL_H
#define HWCTL_HWCTL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct hwctl;

/* The online CPUs of one core type. Later releases may add members at the end. */
struct hwctl_cluster {
    const char *name; /* uniform; little, big; little, mid, big; little, mid1, mid2, ..., big */
    const unsigned *cpus;
    size_t cpu_count;
    uint32_t capacity; /* the machine's fastest CPU has 1024 */
    uint32_t min_khz;  /* this and all below are 0 without cpufreq */
    uint32_t max_khz;
    const uint32_t *steps_khz; /* ascending, from min_khz to max_khz */
    size_t step_count;
    size_t domain_count; /* cpufreq policies */
};

/* How a frequency is held. */
enum hwctl_method {
    HWCTL_PINNING_ONLY, /* it is not */
    HWCTL_UCLAMP,       /* as a hint to the governor, on the threads pinned to the cluster */
    HWCTL_CPUFREQ
};

/* Finds the clusters and changes nothing. `sysfs` stands for /sys; NULL means $EOFFLOAD_SYSFS, if
 * set. After a failure `*opened` is still to be closed, and has the message. */
int hwctl_open(const char *sysfs, struct hwctl **opened);

/* Releases the lease too. Accepts NULL. */
void hwctl_close(struct hwctl *hwctl);

/* Why the last call failed, in one line. Accepts NULL, which means that memory ran out. */
const char *hwctl_message(const struct hwctl *hwctl);

/* Clusters are numbered from 0, slowest first. hwctl_cluster() returns NULL past the last. */
size_t hwctl_cluster_count(const struct hwctl *hwctl);
const struct hwctl_cluster *hwctl_cluster(const struct hwctl *hwctl, size_t cluster);

/* Returns the cluster's number, or -ENOENT with a message that lists the names. */
int hwctl_find_cluster(struct hwctl *hwctl, const char *name);

/* Looks again, after CPUs went offline or came online. Success ends the life of every
 * struct hwctl_cluster, and may change their numbers. The lease is kept. */
int hwctl_refresh(struct hwctl *hwctl);

/* Returns the enum hwctl_method that the cluster would get; below HWCTL_CPUFREQ, the message says
 * why. It reaches hwctld, so calling it early takes those milliseconds off the first setting. */
int hwctl_method(struct hwctl *hwctl, size_t cluster);

/* Gives the limits in force, such as a user's cap; the widest, if the cluster's CPUs differ. They
 * are 0 without cpufreq. */
int hwctl_limits(struct hwctl *hwctl, size_t cluster, uint32_t *min_khz, uint32_t *max_khz);

/* A frequency outside the limits that were found is moved to the nearer one. */
#define HWCTL_WITHIN_LIMITS 1U

/* Applies to all that the handle sets from now on. Unless `lapse_ms` is 0, hwctld puts everything
 * back once that long has passed without a call, so a holder that is stopped holds nothing. */
int hwctl_set_terms(struct hwctl *hwctl, int lapse_ms, unsigned flags);

/*
 * Holds the cluster between two frequencies, usually equal; where the hardware has steps, they are
 * rounded up to one. Two zeros let go of this cluster. Returns the enum hwctl_method used, or fails
 * with nothing changed: -ERANGE, or -EBUSY if another lease holds it at other frequencies. -ESTALE
 * means that another program has overwritten a limit; the cluster is left to it until the release.
 */
int hwctl_set_frequency(struct hwctl *hwctl, size_t cluster, uint32_t min_khz, uint32_t max_khz);

/*
 * Moves every thread of a process, and those that it starts later, or else one thread, to the
 * cluster's CPUs within its cpuset. 0 means the caller. -ESRCH if it has ended, -EPERM if it is
 * another user's, -EBUSY if another lease has pinned it, -ENXIO if it may use none of those CPUs.
 */
int hwctl_pin_process(struct hwctl *hwctl, pid_t process, size_t cluster);
int hwctl_pin_thread(struct hwctl *hwctl, pid_t thread, size_t cluster);

struct hwctl_pin {
    pid_t id;
    int is_thread; /* or else a whole process */
    size_t cluster;
};

/* The same for each of them, with one wait for hwctld. One that fails does not stop the others, and
 * the last failure is returned. */
int hwctl_pin_several(struct hwctl *hwctl, const struct hwctl_pin *pins, size_t count);

/* Renews the lease. Returns 0 if it still holds all that it set, -ETIME if it has lapsed since the
 * last release, or -ESTALE. */
int hwctl_check(struct hwctl *hwctl);

/* Puts everything back. The handle can be used again at once. */
int hwctl_release(struct hwctl *hwctl);

/* Ends all of this user's leases, or everybody's for root, and undoes what a killed hwctld left.
 * Returns how many frequency domains and pins it put back. */
int hwctl_restore(struct hwctl *hwctl);

/* Holds the cluster on which the calling thread runs at its lowest frequency, until the release.
 * For the length of a wait. Returns as hwctl_set_frequency() does. */
int hwctl_slow_down(struct hwctl *hwctl);

/* Pins the calling process, and all that it starts from now on, to the named cluster for good.
 * This is no lease, and needs no hwctld. */
int hwctl_confine(struct hwctl *hwctl, const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
