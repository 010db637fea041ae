/* A server's results that the local driver would not take. They wait in a file, as it is memory
 * that is likely to be short, and nothing may use their object until they are in it. Needs the
 * turn. */
#ifndef PRELOAD_OPENCL_ROUTER_UNSTORED_H
#define PRELOAD_OPENCL_ROUTER_UNSTORED_H

#include "preload/opencl/router/memory.h"

/* Returns a nameless file for what does not fit in memory, or -1. */
int unstored_open_file(void);

/* Returns false if the bytes could not be kept. */
bool unstored_keep(struct memory *root, struct range piece, const void *bytes);

/* Offers the driver whatever is waiting for the root, and returns its answer. */
cl_int unstored_store(struct memory *root);

#endif
