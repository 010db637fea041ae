/* Building, compiling and linking on the server. */
#ifndef PRELOAD_OPENCL_ICD_BUILD_H
#define PRELOAD_OPENCL_ICD_BUILD_H

#include "preload/opencl/api/opencl.h"

/* Has the server take a new program's IL or binaries, and waits for its verdict. */
cl_int build_load(cl_program program);

#endif
