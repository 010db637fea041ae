/* Goes on after a server was lost, was late, or failed a command. Needs the turn. */
#ifndef PRELOAD_OPENCL_ENGINE_RECOVERY_H
#define PRELOAD_OPENCL_ENGINE_RECOVERY_H

#include <stdbool.h>

struct context;
struct journal;

/* Replays the journal: locally, which completes what was in flight and leaves the server; or with
 * server devices on another worker. The server must no longer be touching the program's memory. */
void recovery_recover(struct context *context);

/* Leaves every server that is lost or draining. Returns whether any other is in use. */
bool recovery_leave_departing(struct context *context);

/* Redoes a part that was split from the journal locally. Its memory is then the local driver's. */
void recovery_redo_part(struct context *context, struct journal *part);

#endif
