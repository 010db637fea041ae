/* A kernel's copy on a server, and its launches there. Needs the turn. */
#ifndef PRELOAD_OPENCL_PLACE_REMOTE_KERNEL_H
#define PRELOAD_OPENCL_PLACE_REMOTE_KERNEL_H

#include "preload/opencl/link/request.h"
#include "preload/opencl/state/reason.h"

struct job;
struct server;

/* Whether the server has the job's program, and has not launched the kernel at that size. */
bool remote_kernel_may_compile(const struct server *server, const struct job *job);

/* Makes the copy, which may wait for its build, and checks the launch against the server's device.
 * Narrows the job's uses to what that build says it can write. Returns why it cannot run there, if
 * so. */
enum reason remote_kernel_prepare(struct server *server, struct job *job);

/* Sends a prepared launch whose objects have their copies. `request` has what all commands share.
 */
cl_int remote_kernel_launch(struct server *server, struct job *job, struct request request);

#endif
