/* A server's devices. */
#ifndef PRELOAD_OPENCL_ICD_DEVICE_H
#define PRELOAD_OPENCL_ICD_DEVICE_H

#include "preload/opencl/icd/handle.h"
#include "preload/opencl/link/description.h"

struct offer;

struct _cl_device_id {
    struct handle handle;
    struct offer *offer;
    cl_uint index;

    /* From the welcome. */
    const Wire__Device *description;
    size_t alignment; /* of sub-buffers, in bytes */
    uint64_t largest_allocation;
    uint64_t local_memory;
};

/* Distinct devices of one offer. Starts out zeroed. */
struct device_list {
    cl_device_id items[MOST_DEVICES];
    cl_uint count;
};

void device_init(cl_device_id device, struct offer *offer, cl_uint index);

/* Lists the devices that are of `type`. */
cl_int device_list_of_type(struct offer *offer, cl_device_type type, struct device_list *list);

/* Lists the program's `devices`, which must be in `allowed` unless that is NULL. */
cl_int device_list_from(const cl_device_id *devices, cl_uint count,
                        const struct device_list *allowed, struct device_list *list);

/* Returns the device's position, or -1. */
int device_list_find(const struct device_list *list, cl_device_id device);

device_set device_list_set(const struct device_list *list);

static inline cl_int query_devices(struct query query, const struct device_list *list)
{
    return query_bytes(query, list->items, list->count * sizeof(cl_device_id));
}

#endif
