/* A server's device as we show it: less whatever the protocol does not carry. Needs no lock. */
#ifndef PRELOAD_OPENCL_REMOTE_CAPABILITIES_H
#define PRELOAD_OPENCL_REMOTE_CAPABILITIES_H

#include "preload/opencl/remote/info.h"

/* Answers a device query from `info`, the server's answer, which may be NULL. */
cl_int capabilities_answer(struct query query, cl_device_info name, const Wire__Info *info);

/* OpenCL 2.x requires shared virtual memory and pipes, so its version texts become 1.2. */
cl_int capabilities_version(struct query query, const Wire__Info *info);

#endif
