/* All pins, and which leases hold them. `lease` is only compared. */
#ifndef HWCTL_DAEMON_PINNING_H
#define HWCTL_DAEMON_PINNING_H

#include "hwctl/protocol.h"
#include "hwctl/threads.h"

/* Undoes the pins that a killed hwctld left, and returns how many were still in force. */
int pinning_recover(void);

/* `clamp` may be NULL. Returns 0, or a negative errno with nothing changed. */
int pinning_pin(const void *lease, uid_t user, struct threads threads, const cpu_set_t *cpus,
                const struct clamp *clamp, struct error *error);

/* Gives the clamp, or takes it off if NULL, where the lease has pinned to exactly these CPUs.
 * Returns 0 or a negative errno. */
int pinning_clamp(const void *lease, const cpu_set_t *cpus, const struct clamp *clamp,
                  struct error *error);

size_t pinning_count(const void *lease);

/* Undoes the lease's pins, also in the processes that have inherited one. Returns how many were
 * still in force. */
int pinning_release(const void *lease);

#endif
