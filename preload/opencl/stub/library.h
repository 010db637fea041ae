/* The program's OpenCL library: a loader, or a vendor's driver under the loader's name. A process
 * has one, which stays loaded from when it is found. */
#ifndef PRELOAD_OPENCL_STUB_LIBRARY_H
#define PRELOAD_OPENCL_STUB_LIBRARY_H

#include <stdbool.h>

/* Looks among the libraries that are loaded, and returns whether there is one. */
bool library_find(void);

/* Takes the library of a handle from dlopen, if it has the name for it and there is none yet.
 * Returns whether it has. */
bool library_offer(void *handle);

/* Once there is one: what the program would have called without us, or NULL. */
void *library_function(const char *name);

#endif
