/*
 * All the policies of the sysfs root, and which leases hold them. A lease's share is a set of
 * policy numbers, `held`. Functions return a negative errno on failure.
 */
#ifndef HWCTL_DAEMON_FREQUENCY_H
#define HWCTL_DAEMON_FREQUENCY_H

#include "common/error.h"
#include "hwctl/daemon/policy.h"

#include <sched.h>

/* Restores what a killed hwctld left changed, and returns how many policies that was. */
int frequency_start(const char *sysfs);

void frequency_stop(void);

/* Returns the enum hwctl_method that these CPUs can have, and why, if it is not the best. */
int frequency_method(const cpu_set_t *cpus, struct error *error);

/* Sets every online policy of these CPUs, or none. Call frequency_method() first. */
int frequency_set(cpu_set_t *held, const cpu_set_t *cpus, struct wish wish, struct error *error);

/* Takes the first policy out of `held`, with all that are set to the same range, and gives their
 * CPUs. Returns false if there is none. */
bool frequency_take_alike(cpu_set_t *held, cpu_set_t *cpus, struct range *range);

/* Returns 0, or -ESTALE if another program has overwritten one of the policies. */
int frequency_check(const cpu_set_t *held, struct error *error);

/* Lets go of the policies of `cpus`, or of all if that is NULL, and waits for the kernel to apply
 * it. Also returns -ESTALE as frequency_check() does. Offline ones are restored when they return.
 */
int frequency_release(cpu_set_t *held, const cpu_set_t *cpus, struct error *error);

/* Tries again to restore the policies that nobody holds. Returns how many it restored. */
int frequency_retry(struct error *error);

/* Whether a policy cannot be restored until its CPUs return. */
bool frequency_awaits_cpus(void);

/* Whether a policy waits for its CPUs to return, or for the kernel to apply our last writes. */
bool frequency_has_work(void);

#endif
