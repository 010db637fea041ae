/* A job's way to the engine and back. One that depends on a user event stays here until that is
 * set, so the engine never waits for the program. All of it needs the lock. */
#ifndef PRELOAD_OPENCL_ICD_WAITING_H
#define PRELOAD_OPENCL_ICD_WAITING_H

#include "preload/opencl/api/command.h"

struct job;

/* Takes over a valid job, with a valid wait list. `event`, which may be NULL, ends with it. Returns
 * an error, and frees it, only without memory. */
cl_int waiting_submit(struct job *job, struct wait_list waits, cl_event event);

/* Whether a new command would go to the engine at once. */
bool waiting_is_clear(cl_command_queue queue, const struct command *command,
                      struct wait_list waits);

/* Hands on the jobs that no longer wait, and fails those that waited for a failure. */
void waiting_release(cl_context context);

#endif
