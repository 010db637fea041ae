/* What a worker may touch, as far as the kernel's Landlock can enforce it. */
#ifndef RPCD_SANDBOX_LANDLOCK_H
#define RPCD_SANDBOX_LANDLOCK_H

#include <stdbool.h>
#include <stddef.h>

bool landlock_available(void);

/*
 * From now on this thread and its offspring can read all but the `hidden` paths, which are
 * absolute, free of links and end with NULL. They can write only to devices and under the `own`
 * folders, which may lie within hidden ones. They cannot trace other processes, nor, on newer
 * kernels, signal them or open TCP connections. Returns 0 or a negative errno.
 */
int landlock_confine(char *const *hidden, const int *own, size_t own_count);

#endif
