/* What a compiler's work may depend on, besides its device and what it is given. */
#ifndef COMMON_CIRCUMSTANCES_H
#define COMMON_CIRCUMSTANCES_H

#include <stdint.h>

/* A hash of the environment, and of the files of this program and the libraries that it has loaded.
 * So a driver that is replaced or set up otherwise counts as new, whatever version it states. */
uint64_t circumstances_hash(void);

#endif
