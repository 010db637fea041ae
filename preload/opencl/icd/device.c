#include "preload/opencl/icd/device.h"

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/icd/capabilities.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/platform.h"

/* What the device says, within what the server allows one client. */
static uint64_t allowed_memory(cl_device_id device, cl_device_info name)
{
    uint64_t limit = device->offer->welcome->limits->memory_bytes;
    return MIN(info_of_device(device->description, name), limit ? limit : UINT64_MAX);
}

void device_init(cl_device_id device, struct offer *offer, cl_uint index)
{
    device->handle = (struct handle){&icd_table, HANDLE_DEVICE, .forks = engine.forks};
    device->offer = offer;
    device->index = index;
    device->description = offer->welcome->devices[index];
    device->alignment = description_alignment(device->description);
    device->largest_allocation =
        MIN(allowed_memory(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), (uint64_t)PTRDIFF_MAX);
    device->local_memory = info_of_device(device->description, CL_DEVICE_LOCAL_MEM_SIZE);
}

int device_list_find(const struct device_list *list, cl_device_id device)
{
    for (cl_uint i = 0; i < list->count; i++)
        if (list->items[i] == device)
            return (int)i;
    return -1;
}

static void device_list_add(struct device_list *list, cl_device_id device)
{
    if (device_list_find(list, device) < 0)
        list->items[list->count++] = device;
}

device_set device_list_set(const struct device_list *list)
{
    device_set set = 0;
    for (cl_uint i = 0; i < list->count; i++)
        set |= 1u << list->items[i]->index;
    return set;
}

cl_int device_list_from(const cl_device_id *devices, cl_uint count,
                        const struct device_list *allowed, struct device_list *list)
{
    list->count = 0;
    if (!devices || count == 0)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (allowed
                ? device_list_find(allowed, devices[i]) < 0
                : !handle_is(devices[i], HANDLE_DEVICE) || devices[i]->offer != devices[0]->offer)
            return CL_INVALID_DEVICE;
        device_list_add(list, devices[i]);
    }
    return CL_SUCCESS;
}

cl_int device_list_of_type(struct offer *offer, cl_device_type type, struct device_list *list)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    list->count = 0;
    if (!(type & known))
        return CL_INVALID_DEVICE_TYPE;
    for (cl_uint i = 0; i < offer->device_count; i++) {
        cl_device_id device = &offer->devices[i];
        cl_device_type own = info_of_device(device->description, CL_DEVICE_TYPE);
        own = i == 0 ? own | CL_DEVICE_TYPE_DEFAULT : own & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
        if (own & type)
            device_list_add(list, device);
    }
    return list->count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    struct offer *offer = platform_offer(platform);
    if (!offer)
        return CL_INVALID_PLATFORM;
    if (devices ? room == 0 : !count)
        return CL_INVALID_VALUE;
    struct device_list list;
    cl_int status = device_list_of_type(offer, type, &list);
    for (cl_uint i = 0; devices && i < MIN(room, list.count); i++)
        devices[i] = list.items[i];
    if (count)
        *count = list.count;
    return status;
}

static cl_int get_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(device, HANDLE_DEVICE))
        return CL_INVALID_DEVICE;

    switch (name) {
    case CL_DEVICE_PLATFORM:
        return QUERY_VALUE(query, cl_platform_id, platform_handle());
    case CL_DEVICE_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, 1);
    case CL_DEVICE_AVAILABLE:
        return QUERY_VALUE(query, cl_bool, !offer_is_lost(device->offer));
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return QUERY_VALUE(query, cl_ulong, allowed_memory(device, name));
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return QUERY_VALUE(query, cl_ulong, device->largest_allocation);
    default:
        return capabilities_answer(query, name, INFO_FIND(device->description, name));
    }
}

/* Root devices are not counted. */
static cl_int retain_or_release(cl_device_id device)
{
    return handle_is(device, HANDLE_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static cl_int get_host_timer(cl_device_id device, cl_ulong *host)
{
    if (!handle_is(device, HANDLE_DEVICE))
        return CL_INVALID_DEVICE;
    if (!host)
        return CL_INVALID_VALUE;
    *host = clock_now_ns();
    return CL_SUCCESS;
}

static cl_int get_both_timers(cl_device_id device, cl_ulong *on_device, cl_ulong *host)
{
    cl_int status = get_host_timer(device, on_device ? host : NULL);
    if (status == CL_SUCCESS)
        *on_device = *host;
    return status;
}

void device_install(cl_icd_dispatch *table)
{
    table->clGetDeviceIDs = get_devices;
    table->clGetDeviceInfo = get_info;
    table->clRetainDevice = table->clRetainDeviceEXT = retain_or_release;
    table->clReleaseDevice = table->clReleaseDeviceEXT = retain_or_release;
    table->clGetHostTimer = get_host_timer;
    table->clGetDeviceAndHostTimer = get_both_timers;
}
