/* A map is a read into the object's host memory, and its unmap is a write from there. */
#ifndef PRELOAD_OPENCL_REMOTE_MAP_H
#define PRELOAD_OPENCL_REMOTE_MAP_H

#include "preload/opencl/remote/object.h"

cl_uint map_count(cl_mem memory);
void map_forget_all(cl_mem memory);

#endif
