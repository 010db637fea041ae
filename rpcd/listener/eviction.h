/* Bringing the cache within its bound, in constant memory however many files it has. */
#ifndef RPCD_LISTENER_EVICTION_H
#define RPCD_LISTENER_EVICTION_H

#include <stdint.h>

/*
 * If `path` holds more than `limit` bytes, removes the files that were used longest ago until three
 * quarters of that are left. What has changed within `sparing_ms` stays, as a build may be using
 * it, and so do the two top levels of folders. Returns the bytes left.
 */
uint64_t eviction_run(const char *path, uint64_t limit, uint64_t sparing_ms);

#endif
