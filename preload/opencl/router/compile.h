/* clBuildProgram, clCompileProgram and clLinkProgram: each is passed on, and leaves a struct build.
 */
#ifndef PRELOAD_OPENCL_ROUTER_COMPILE_H
#define PRELOAD_OPENCL_ROUTER_COMPILE_H

#include "preload/opencl/api/opencl.h"

void compile_intercept(cl_icd_dispatch *table);

#endif
