/* The functions that a program looks up by name. A call through such a pointer bypasses layers. */
#ifndef PRELOAD_OPENCL_ROUTER_EXTENSION_H
#define PRELOAD_OPENCL_ROUTER_EXTENSION_H

#include "preload/opencl/api/opencl.h"

void extension_intercept(cl_icd_dispatch *table);

#endif
