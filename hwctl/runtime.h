/* Where the hwctld of a sysfs root keeps its socket, its lock and its records. */
#ifndef HWCTL_RUNTIME_H
#define HWCTL_RUNTIME_H

#include "common/error.h"

#include <sys/types.h>
#include <sys/un.h>

struct runtime {
    char base[48];   /* "/run/eoffload" */
    char folder[80]; /* in `base` */
    struct sockaddr_un address;
};

/* Where `user` runs it. `sysfs` is a real path. Creates nothing, and asks no environment variable,
 * so that all of a user's processes meet at the same hwctld. */
void runtime_locate(const char *sysfs, uid_t user, struct runtime *runtime);

/* Creates the folders, and refuses ones that another user could write. Returns 0 or a negative
 * errno. */
int runtime_create(const struct runtime *runtime, struct error *error);

#endif
