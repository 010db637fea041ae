/* Commands that depend on a user event stay here until it is set: the server never hears of it. */
#ifndef PRELOAD_OPENCL_REMOTE_HELD_H
#define PRELOAD_OPENCL_REMOTE_HELD_H

#include "preload/opencl/remote/object.h"

/* Whether a new command must be held. */
bool held_is_needed(cl_command_queue queue, const struct command *command, struct wait_list waits);

/* Keeps a valid command, with all that it uses but the host's memory. */
cl_int held_add(const struct command *command, struct wait_list waits, cl_event event);

/* Sends the commands that no longer wait, and fails those that waited for a failure. */
void held_release(struct remote_session *session);

void held_fail_all(struct remote_session *session);

/* Whether any of the events has failed, which fails a command that waits for it. */
bool held_is_doomed(struct wait_list waits);

#endif
