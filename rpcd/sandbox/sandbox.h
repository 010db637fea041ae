/* What a worker gives up before it loads a driver. */
#ifndef RPCD_SANDBOX_SANDBOX_H
#define RPCD_SANDBOX_SANDBOX_H

#include "rpcd/control.h"

/*
 * Becomes the setup's user, confines the process to its two folders, and points the drivers at
 * them. The working folder is then an empty one, for headers. Call it before any thread starts.
 * `hidden` is as for landlock_confine. Returns 0 or a negative errno.
 */
int sandbox_enter(const struct worker_setup *setup, char *const *hidden, struct error *error);

/* Whether one of these paths is a file that this process can read. */
bool sandbox_exposes(char *const *hidden);

#endif
