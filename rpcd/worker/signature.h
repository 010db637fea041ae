/* What a program's kernels take. */
#ifndef RPCD_WORKER_SIGNATURE_H
#define RPCD_WORKER_SIGNATURE_H

#include "common/arena.h"
#include "rpcd/worker/devices.h"
#include "wire/protocol.h"

/* The messages live in the arena. */
Wire__Kernel **signature_list(struct arena *arena, cl_program program,
                              const struct devices *devices, size_t *count);

#endif
