/* The two things that the router changes about platforms and devices: the driver's version, and
 * what extension pointers lead to. */
#ifndef PRELOAD_OPENCL_ROUTER_PLATFORM_H
#define PRELOAD_OPENCL_ROUTER_PLATFORM_H

#include "preload/opencl/api/opencl.h"

void platform_intercept(cl_icd_dispatch *table);

#endif
