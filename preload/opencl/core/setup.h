/* The library's state for the process: its settings, its servers, and what happens at a fork and at
 * exit. */
#ifndef PRELOAD_OPENCL_CORE_SETUP_H
#define PRELOAD_OPENCL_CORE_SETUP_H

#include "preload/opencl/api/opencl.h"

struct error;

/* Decides what the library does, from the settings and from whether `local`, which is NULL where
 * the loader knows no other driver, has devices. Returns the table that does it, or NULL for
 * nothing. Call once. */
const cl_icd_dispatch *setup_start(const cl_icd_dispatch *local);

/* Instead of that, only finds the first fault in the settings. Returns 0 or a negative errno. */
int setup_check(const char *program, struct error *error);

#endif
