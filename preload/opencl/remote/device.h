/* A server's devices, which are part of their session. */
#ifndef PRELOAD_OPENCL_REMOTE_DEVICE_H
#define PRELOAD_OPENCL_REMOTE_DEVICE_H

#include "preload/opencl/remote/info.h"
#include "preload/opencl/remote/object.h"

#define DEVICE_MOST 32

struct _cl_device_id {
    struct object object;
    cl_uint index;

    /* From the welcome. */
    const Wire__Device *description;
    size_t alignment; /* of sub-buffers, in bytes */
    uint64_t largest_allocation;
    uint64_t local_memory;
};

/* Distinct devices of one session. Starts out zeroed. */
struct device_list {
    cl_device_id items[DEVICE_MOST];
    cl_uint count;
};

void device_describe(cl_device_id device, const Wire__Device *description);

/* The first number of a described device's answer, or 0. */
uint64_t device_number(cl_device_id device, cl_device_info name);

/* Lists the devices of a welcomed session that are of `type`. */
cl_int device_list_of_type(struct remote_session *session, cl_device_type type,
                           struct device_list *list);

/* Lists the program's `devices`, which must be in `allowed` unless that is NULL. */
cl_int device_list_from(const cl_device_id *devices, cl_uint count,
                        const struct device_list *allowed, struct device_list *list);

/* Returns the device's position, or -1. */
int device_list_find(const struct device_list *list, cl_device_id device);

/* Does nothing if it is there already. */
void device_list_add(struct device_list *list, cl_device_id device);

/* How messages name them. */
void device_list_indices(const struct device_list *list, uint32_t indices[DEVICE_MOST]);

static inline cl_int query_devices(struct query query, const struct device_list *list)
{
    return query_bytes(query, list->items, list->count * sizeof(cl_device_id));
}

#endif
