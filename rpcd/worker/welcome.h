/* All that a client needs to know about this server, gathered before it comes. */
#ifndef RPCD_WORKER_WELCOME_H
#define RPCD_WORKER_WELCOME_H

#include "common/arena.h"
#include "rpcd/control.h"
#include "rpcd/worker/devices.h"
#include "wire/protocol.h"

/* The message lives in the arena, and lacks only its version. */
Wire__Welcome *welcome_make(struct arena *arena, const struct devices *devices,
                            const struct limits *limits);

void welcome_stamp(Wire__Welcome *welcome, uint64_t circumstances);

#endif
