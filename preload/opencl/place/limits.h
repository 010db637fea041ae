/*
 * What the servers allow a launch. Programs size their work-groups and local memory by the local
 * device's answers, so those are lowered to what both ends can do. Thread-safe.
 */
#ifndef PRELOAD_OPENCL_PLACE_LIMITS_H
#define PRELOAD_OPENCL_PLACE_LIMITS_H

#include "preload/opencl/link/info.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/state/history.h"

/* The least of the servers in reach; with none, the largest numbers. */
struct limits {
    size_t work_group_size;
    size_t work_item_sizes[3];
    cl_ulong local_memory;
};

/* The same for the life of the process. The first call may wait for servers, briefly unless one is
 * new. */
struct limits limits_of_devices(struct pool *pool);

/* The largest work-group for a kernel, as far as builds in this or earlier runs have shown. */
size_t limits_of_kernel(struct pool *pool, struct history *history);
void limits_note_kernel(const struct session *session, struct history *history,
                        const Wire__KernelOnDevice *kernel);

#endif
