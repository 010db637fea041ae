/* The searches behind habits.c. Each takes a listing whose macros have inherited their traits. */
#ifndef PRELOAD_OPENCL_SOURCE_HAZARDS_H
#define PRELOAD_OPENCL_SOURCE_HAZARDS_H

#include "preload/opencl/source/listing.h"

/* Whether the program may keep state between launches, in program-scope or static variables. */
bool hazards_keeps_state(struct listing *listing);

/* Whether the program puts something as wide as an address in memory, or measures it. */
bool hazards_exposes_address_size(struct listing *listing);

/* These need the items' scopes, and mark the items that show their habit. */
void hazards_mark_addresses(struct listing *listing);
void hazards_mark_lock_step(struct listing *listing);
void hazards_mark_atomics(struct listing *listing);
void hazards_mark_nested_do(struct listing *listing);

#endif
