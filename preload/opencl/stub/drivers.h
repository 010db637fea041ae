/* Whether the OpenCL loader will find a driver, told without loading one. */
#ifndef PRELOAD_OPENCL_STUB_DRIVERS_H
#define PRELOAD_OPENCL_STUB_DRIVERS_H

#include <stdbool.h>

/* `vendors` is the user's OCL_ICD_VENDORS, or NULL. An .icd file whose library is gone does not
 * count. In doubt the answer is yes, as a wrong no would hide the user's devices. */
bool drivers_exist(const char *vendors);

#endif
