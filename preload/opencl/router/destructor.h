/* Memory objects' destructor callbacks. One may call OpenCL and wait for the turn, so it must run
 * neither on a thread of the driver, for which the turn's holder waits, nor on that holder. */
#ifndef PRELOAD_OPENCL_ROUTER_DESTRUCTOR_H
#define PRELOAD_OPENCL_ROUTER_DESTRUCTOR_H

#include "preload/opencl/api/opencl.h"

/* Installs clSetMemObjectDestructorCallback and clReleaseMemObject. */
void destructor_intercept(cl_icd_dispatch *table);

#endif
