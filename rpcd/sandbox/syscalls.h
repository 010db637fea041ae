/* A seccomp filter for the ways out that Landlock leaves open. */
#ifndef RPCD_SANDBOX_SYSCALLS_H
#define RPCD_SANDBOX_SYSCALLS_H

#include <stdbool.h>

bool syscalls_can_be_filtered(void);

/*
 * From now on this thread and its offspring stay in their process group. They cannot reach a
 * socket, a keyring or System V memory, cut short a file that they cannot open for writing, or
 * change a file's mode, owner, times or attributes. Returns 0 or a negative errno.
 */
int syscalls_filter(void);

#endif
