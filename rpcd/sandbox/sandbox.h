/* What a worker gives up before it loads a driver. */
#ifndef RPCD_SANDBOX_SANDBOX_H
#define RPCD_SANDBOX_SANDBOX_H

#include "rpcd/control.h"

/* Both lists end with NULL. */
struct sandbox_paths {
    char *const *hidden;  /* as for landlock_allow */
    char *const *allowed; /* beyond what drivers need */
};

/* Whether this kernel can keep a worker from its user's files and sockets. */
bool sandbox_can_confine(void);

/* Becomes the setup's user, confines the process, and moves it into its folders. Call it before any
 * thread starts. Returns 0 or a negative errno. */
int sandbox_enter(const struct worker_setup *setup, const struct sandbox_paths *paths,
                  struct error *error);

/* Whether one of these paths is a file that this process can read. */
bool sandbox_exposes(char *const *hidden);

#endif
