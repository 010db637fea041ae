/*
 * rpcd's place on disk, which several of them may share:
 *
 *     programs-1/KEY_ID[.USER]/  the drivers' caches for one key
 *     rpcd-run-XXXXXX/N/         one worker's private folder
 */
#ifndef RPCD_LISTENER_FOLDERS_H
#define RPCD_LISTENER_FOLDERS_H

#include "rpcd/control.h"

struct folders {
    char root[PATH_MAX / 2]; /* absolute and free of links */
    char run[PATH_MAX / 2 + 32];
    int lock;       /* held on `run`, to tell it from those that a killed rpcd left */
    bool temporary; /* the root goes too */
};

/* A NULL `root` means the user's cache folder, or a temporary one if there is none. Returns 0 or a
 * negative errno. */
int folders_open(struct folders *folders, const char *root, struct error *error);
void folders_close(struct folders *folders);

/* Makes worker `number`'s two folders and names them in `setup`. `key_id` is "" for no key. */
int folders_add_worker(const struct folders *folders, uint64_t number, const char *key_id,
                       struct worker_setup *setup);
void folders_remove_worker(const struct folders *folders, uint64_t number);

#endif
