/*
 * A worker's folders: a private one, and its key's caches of programs and of contents. Drivers know
 * them by descriptor, because the worker's user may not be allowed along their real paths. So the
 * program cache can also be exchanged under a running driver.
 */
#ifndef RPCD_SANDBOX_STORAGE_H
#define RPCD_SANDBOX_STORAGE_H

#include "rpcd/control.h"

enum {
    STORAGE_PRIVATE,
    STORAGE_CACHE,
    STORAGE_CONTENTS,
    STORAGE_FOLDERS
};

/* They stay open for good, also in the programs that a driver runs, such as a linker. A missing
 * cache is the private folder. Both functions return 0 or a negative errno. */
int storage_open(const struct worker_setup *setup, int folders[STORAGE_FOLDERS],
                 struct error *error);

/* Points the drivers at them. The working folder is then an empty one, for headers. */
int storage_move_in(const int folders[STORAGE_FOLDERS], struct error *error);

/* The folders of the program cache and the content cache, or -1. */
int storage_cache(void);
int storage_contents(void);

/* Moves the drivers' cache into the private folder if it has been deleted, or its disk is nearly
 * full. Cheap enough to call before each command, from one thread. */
void storage_check(void);

#endif
