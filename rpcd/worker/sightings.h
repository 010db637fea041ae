/*
 * Which uploads a key's earlier runs have made, by their hashes alone. What comes only once
 * never gets further, so frames neither wear the disk nor push weights out of the cache. The table
 * has a fixed size, and forgets its oldest. Damage to it costs only a run's delay.
 */
#ifndef RPCD_WORKER_SIGHTINGS_H
#define RPCD_WORKER_SIGHTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Returns the table's descriptor, or -1. */
int sightings_open(int folder);

/* Notes an upload, and returns whether the caller should store it: it has been seen before, and no
 * other worker has been told so between `since_ns` and `now_ns`, on the calendar's clock. */
bool sightings_admit(int table, uint64_t hash, uint64_t since_ns, uint64_t now_ns);

#endif
