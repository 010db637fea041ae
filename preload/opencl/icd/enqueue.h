/* The way in for every command: its checks, its job and its event. */
#ifndef PRELOAD_OPENCL_ICD_ENQUEUE_H
#define PRELOAD_OPENCL_ICD_ENQUEUE_H

#include "preload/opencl/api/command.h"

/* The type of a command that only has its place in the queue. Unlike a marker it waits for nothing
 * more in a queue that is out of order. */
#define COMMAND_NOTHING 0

/* Enqueues a valid command with a valid wait list, and waits if it is blocking. Its event is of
 * `type`. Call it without the lock. */
cl_int enqueue_valid(cl_command_queue queue, const struct command *command, cl_command_type type,
                     struct wait_list waits, cl_event *event);

#endif
