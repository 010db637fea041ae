/*
 * A worker's private folder, as PLACE/rpcd-run-XXXXXX/own. The place is /dev/shm, or else a
 * temporary folder with room, so that builds go on when the cache is deleted or its disk is full.
 */
#ifndef RPCD_LISTENER_WORKSPACE_H
#define RPCD_LISTENER_WORKSPACE_H

#include <limits.h>
#include <stdbool.h>

/* Starts out zeroed. */
struct workspace {
    char *path;
    int lock; /* held on the folder, to tell it from those that a killed rpcd left */
};

/* Removes what this user's killed servers have left. */
void workspace_sweep(void);

/* Returns NULL if no place has room for a build. */
const char *workspace_place(void);

/* Names the worker's folder in `own`. Returns 0 or a negative errno; destroy it either way. */
int workspace_create(struct workspace *workspace, char own[PATH_MAX]);

/* Whether it is still there, and has room. */
bool workspace_is_usable(const struct workspace *workspace);

void workspace_destroy(struct workspace *workspace);

#endif
