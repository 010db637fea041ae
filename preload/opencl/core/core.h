/* What libeoffload-core.so offers the stub. */
#ifndef PRELOAD_OPENCL_CORE_CORE_H
#define PRELOAD_OPENCL_CORE_CORE_H

#include "preload/opencl/api/opencl.h"

#define CORE_FILE "libeoffload-core.so"
#define CORE_LAYER_ENTRY "eoffload_init_layer"

/* Returns the layer's table, whose NULL entries are left to `target`, or NULL if there is nothing
 * to do. `target` has `entry_count` entries. */
typedef const cl_icd_dispatch *core_layer_entry(cl_uint entry_count, const cl_icd_dispatch *target);

#endif
