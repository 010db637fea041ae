/* A server's device as we show it: less whatever the protocol does not carry. Needs no lock. */
#ifndef PRELOAD_OPENCL_ICD_CAPABILITIES_H
#define PRELOAD_OPENCL_ICD_CAPABILITIES_H

#include "preload/opencl/link/info.h"

/* Answers a device query from `info`, the server's answer, which may be NULL. */
cl_int capabilities_answer(struct query query, cl_device_info name, const Wire__Info *info);

/* OpenCL 2.x requires shared virtual memory and pipes, so it is shown as 1.2; later versions than
 * 3.0 require sub-groups and more calls, so they are shown as 3.0. */
cl_int capabilities_version(struct query query, const Wire__Info *info);
cl_int capabilities_numeric_version(struct query query, const Wire__Info *info);

/* Returns the malloc'd directives that hide from kernels what the queries hide, or NULL. Names in
 * the build's `options` are the program's own affair. */
char *capabilities_prelude(const Wire__Device *device, const char *options);

#endif
