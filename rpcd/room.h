/* Whether a driver can build in a folder. */
#ifndef RPCD_ROOM_H
#define RPCD_ROOM_H

#include "common/macros.h"

#include <stdint.h>

/* Drivers fail or abort when a write does, so a folder with less is left before that happens. */
#define ROOM_FOR_BUILDS (32 * MIB)

/* The bytes that an ordinary user can still put there. There are none in a folder that has been
 * deleted, or from which a driver could not load the code that it has compiled. */
uint64_t room_in(int folder);
uint64_t room_at(const char *path);

#endif
