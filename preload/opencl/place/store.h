/* Where a context's checkpoint lives: in the local driver's objects, or in host memory. Needs the
 * turn. */
#ifndef PRELOAD_OPENCL_PLACE_STORE_H
#define PRELOAD_OPENCL_PLACE_STORE_H

#include <stdbool.h>
#include <stddef.h>

#include "preload/opencl/api/opencl.h"
#include "preload/opencl/state/range_set.h"

struct job;
struct memory;

enum direction {
    TO_HOST,
    FROM_HOST
};

struct store {
    /* Moves a piece of a root, and waits. */
    cl_int (*move)(struct store *store, struct memory *root, struct range piece, void *bytes,
                   enum direction direction);

    /* Carries out a read or a write, and waits. */
    cl_int (*transfer)(struct store *store, const struct job *job);

    /* Shows a range in place until `unmap`, or returns NULL where it has to be moved. */
    char *(*map)(struct store *store, struct memory *root, struct range range);
    void (*unmap)(struct store *store, struct memory *root, char *bytes);

    /* Optional: makes sure that moves from the host cannot fail. */
    bool (*reserve)(struct memory *root);
};

/* For server devices. Its functions also serve a new object without the turn. */
extern struct store host_store;

/* The host store keeps up to `bytes` in memory, and `spilled_bytes` more in files. */
void host_store_bound(size_t bytes, size_t spilled_bytes);
void host_store_discard(struct memory *root);

#endif
