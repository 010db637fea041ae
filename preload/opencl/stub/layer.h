/* Putting the core in front of a table of OpenCL functions. */
#ifndef PRELOAD_OPENCL_STUB_LAYER_H
#define PRELOAD_OPENCL_STUB_LAYER_H

#include "preload/opencl/core/core.h"

#include <stdbool.h>

/* Loads the core, and returns what its entry does. */
core_layer_entry layer_start;

bool layer_is_started(void);

#endif
