/* Executables that are kept in the key's cache, since many drivers keep none. They are kept with
 * their whole answer, as a program made of binaries may have no log and no arguments' info. */
#ifndef RPCD_WORKER_KEPT_BUILDS_H
#define RPCD_WORKER_KEPT_BUILDS_H

#include "rpcd/worker/compile.h"

/* Gives the program its digest. If an earlier build has left what this one would make, it fills in
 * the rest of the program too, and returns true. `options` are those for the driver. */
bool kept_build_restore(struct build *build, const char *options);

/* After a build that was not restored. */
void kept_build_offer(const struct build *build, uint64_t build_ns);

#endif
