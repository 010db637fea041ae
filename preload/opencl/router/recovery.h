/* Goes on without a server that was lost, or that failed a command. */
#ifndef PRELOAD_OPENCL_ROUTER_RECOVERY_H
#define PRELOAD_OPENCL_ROUTER_RECOVERY_H

#include "preload/opencl/router/context.h"

/* Replays the journal locally, completes what was in flight, and closes the journal's mirror. The
 * server must no longer be touching the program's memory. Needs the turn. */
void recovery_replay(struct context *context);

/* Closes a mirror on which the journal does not depend. Needs the turn. */
void recovery_leave(struct context *context, struct mirror *mirror);

#endif
