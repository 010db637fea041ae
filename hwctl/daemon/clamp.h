/* A thread's utilisation clamps (uclamp). Functions return 0 or a negative errno. */
#ifndef HWCTL_DAEMON_CLAMP_H
#define HWCTL_DAEMON_CLAMP_H

#include "hwctl/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

#define CLAMP_NONE ((struct clamp){0, CLAMP_MOST})

bool clamp_is_supported(void);

bool clamp_equal(struct clamp a, struct clamp b);

/* Gives CLAMP_NONE where the kernel has no clamps. */
int clamp_get(pid_t thread, struct clamp *clamp);

/* Leaves the thread's policy and priority alone. */
int clamp_set(pid_t thread, struct clamp clamp);

#endif
