/* Starts hwctld from inside someone else's process, which is to notice nothing. */
#ifndef HWCTL_LAUNCH_H
#define HWCTL_LAUNCH_H

#include "common/error.h"

#include <stdint.h>

/*
 * The daemon is no child of ours and raises no SIGCHLD, and it gets none of our descriptors,
 * environment or signal handling. Returns 0 once it serves, -EAGAIN if it ended at once, as when
 * another came first, or another negative errno.
 */
int launch_daemon(const char *sysfs, uint64_t deadline_ns, struct error *error);

#endif
