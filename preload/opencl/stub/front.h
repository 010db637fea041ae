/*
 * Where our exported entry points lead. A loader with layers has already put the core behind its
 * own, so calls are only passed on to it. Any other library gets the core put in front of it here.
 */
#ifndef PRELOAD_OPENCL_STUB_FRONT_H
#define PRELOAD_OPENCL_STUB_FRONT_H

#include "preload/opencl/api/opencl.h"

/* No entry is NULL. The first call starts the OpenCL library. */
const cl_icd_dispatch *front_table(void);

#endif
