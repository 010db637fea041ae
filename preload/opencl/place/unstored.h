/* A server's results that the local driver would not take. They wait in a file, as it is memory
 * that is likely to be short, and nothing may use their object until they are in it. Needs the
 * turn. */
#ifndef PRELOAD_OPENCL_PLACE_UNSTORED_H
#define PRELOAD_OPENCL_PLACE_UNSTORED_H

#include <stdbool.h>

#include "preload/opencl/api/opencl.h"
#include "preload/opencl/state/range_set.h"

struct memory;
struct store;

/* Returns false if the bytes could not be kept. */
bool unstored_keep(struct memory *root, struct range piece, const void *bytes);

/* Offers the driver whatever is waiting for the root, and returns its answer. */
cl_int unstored_store(struct store *store, struct memory *root);

#endif
