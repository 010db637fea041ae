/* What system calls cost in CPU time on this machine. */
#ifndef HWCTL_SENSE_CALL_COSTS_H
#define HWCTL_SENSE_CALL_COSTS_H

#include <jansson.h>

/* Returns an object with the seconds of one ordinary call of a group, one minor fault or one
 * context switch, under the energy model's names; NULL without memory. Timing them takes some
 * milliseconds. They are kept in the user's cache for this `machine` and kernel, so that an
 * estimate can be repeated. */
json_t *call_costs_get(const char *machine);

#endif
