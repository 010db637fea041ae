/* Commands that always go to the local driver: maps, native kernels, SVM, sharing, and those of
 * OpenCL 1.1 that order a queue. What was enqueued before them is brought to its end first. */
#ifndef PRELOAD_OPENCL_ROUTER_PASSAGE_H
#define PRELOAD_OPENCL_ROUTER_PASSAGE_H

#include "preload/opencl/api/opencl.h"

void passage_intercept(cl_icd_dispatch *table);

#endif
