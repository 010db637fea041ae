/* What a worker may touch, as far as the kernel's Landlock can enforce it. */
#ifndef RPCD_SANDBOX_LANDLOCK_H
#define RPCD_SANDBOX_LANDLOCK_H

#include <stdbool.h>

bool landlock_available(void);

/* Returns a descriptor for a set of rules that allows nothing yet, or a negative errno. */
int landlock_open(void);

/* A rule that cannot be added only leaves the worker with less, so these report nothing. */

/* Reading and running all under `path` but the `hidden` paths, which are absolute, free of links
 * and end with NULL. A character device can also be written. */
void landlock_allow(int rules, const char *path, char *const *hidden);

/* Reading and writing the files that exist under `path`. */
void landlock_allow_devices(int rules, const char *path);

/* Only the names under `path`. */
void landlock_allow_listing(int rules, const char *path);

/* Everything under an open folder. */
void landlock_allow_own(int rules, int folder);

/*
 * From now on this thread and its offspring have only what was allowed, and this process's own
 * folder in /proc. They cannot trace other processes, nor, on newer kernels, signal them. Returns 0
 * or a negative errno.
 */
int landlock_enforce(int rules);

#endif
