/* A build's headers, as files in the working folder. */
#ifndef RPCD_WORKER_BUNDLE_H
#define RPCD_WORKER_BUNDLE_H

#include "common/error.h"
#include "wire/protocol.h"

/* Refuses a path that could lead out of the folder. Returns 0 or a negative errno. */
int bundle_lay_out(Wire__Header *const *headers, size_t count, struct error *error);

/* Empties the working folder. */
void bundle_clear(void);

#endif
