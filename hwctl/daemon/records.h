/*
 * What must be undone, kept on disk for the hwctld that comes after a killed one. Each record is a
 * file of JSON lines, of which the last whole one counts. Nothing is synced: a reboot voids them.
 */
#ifndef HWCTL_DAEMON_RECORDS_H
#define HWCTL_DAEMON_RECORDS_H

#include "common/error.h"

#include <jansson.h>

/* Names the folder, which must last, and learns the boot id. Returns 0 or a negative errno. */
int records_open(const char *folder, struct error *error);

/* Takes over the object `record`; NULL means out of memory. Returns 0 or a negative errno. */
int records_put(const char *kind, unsigned number, json_t *record, struct error *error);

void records_drop(const char *kind, unsigned number);

/* Calls `recover` with each record of this boot. The files of the others are removed, as are those
 * for which it returns a negative errno, but not those of a later release. */
void records_recover(const char *kind, int (*recover)(json_t *record));

#endif
