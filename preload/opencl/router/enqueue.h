/* Where the program's commands come in: each is held, or goes straight to the local driver. */
#ifndef PRELOAD_OPENCL_ROUTER_ENQUEUE_H
#define PRELOAD_OPENCL_ROUTER_ENQUEUE_H

#include "preload/opencl/api/opencl.h"

void enqueue_intercept(cl_icd_dispatch *table);

#endif
