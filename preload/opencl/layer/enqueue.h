/* Where the program's commands come in: each is held, or goes straight to the local driver. */
#ifndef PRELOAD_OPENCL_LAYER_ENQUEUE_H
#define PRELOAD_OPENCL_LAYER_ENQUEUE_H

#include "preload/opencl/api/command.h"
#include "preload/opencl/layer/call.h"

/* Takes over the call, and waits if it is blocking. Its event is of `type`. */
cl_int enqueue_call(struct call call, cl_command_type type, struct wait_list waits,
                    cl_event *event);

#endif
