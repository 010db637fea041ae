/* The configured servers, and the thread that connects to them and attends to their sessions. */
#ifndef PRELOAD_OPENCL_REMOTE_POOL_H
#define PRELOAD_OPENCL_REMOTE_POOL_H

#include "preload/opencl/remote/remote.h"

/* The program sees the servers' devices, so their failures are worth a warning. */
void pool_serve_devices(struct remote_pool *pool);

#endif
