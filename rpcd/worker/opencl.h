/* OpenCL's headers. The worker keeps to calls that a 1.2 driver has, some of which are deprecated.
 */
#ifndef RPCD_WORKER_OPENCL_H
#define RPCD_WORKER_OPENCL_H

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#endif
