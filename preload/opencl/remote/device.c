#include "preload/opencl/remote/device.h"

#include "common/clock.h"
#include "preload/opencl/remote/capabilities.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/platform.h"
#include "preload/opencl/remote/session.h"

uint64_t device_number(cl_device_id device, cl_device_info name)
{
    return info_number(INFO_FIND(device->description, name), 0);
}

const char *remote_device_extensions(cl_device_id device)
{
    return info_text(INFO_FIND(device->description, CL_DEVICE_EXTENSIONS));
}

bool remote_device_skips_c_2(cl_device_id device)
{
    const char *version = info_text(INFO_FIND(device->description, CL_DEVICE_VERSION));
    const char *language = info_text(INFO_FIND(device->description, CL_DEVICE_OPENCL_C_VERSION));
    return strcmp(version, "OpenCL 3") >= 0 && strcmp(language, "OpenCL C 2") < 0;
}

/* What the device says, within what the server allows one client. */
static uint64_t allowed_memory(cl_device_id device, cl_device_info name)
{
    uint64_t limit = device->object.session->welcome->limits->memory_bytes;
    return MIN(device_number(device, name), limit ? limit : UINT64_MAX);
}

void device_describe(cl_device_id device, const Wire__Device *description)
{
    device->description = description;
    device->alignment = info_size(INFO_FIND(description, CL_DEVICE_MEM_BASE_ADDR_ALIGN), 0) / 8;
    device->largest_allocation =
        MIN(allowed_memory(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), (uint64_t)PTRDIFF_MAX);
    device->local_memory = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE);
}

int device_list_find(const struct device_list *list, cl_device_id device)
{
    for (cl_uint i = 0; i < list->count; i++)
        if (list->items[i] == device)
            return (int)i;
    return -1;
}

void device_list_add(struct device_list *list, cl_device_id device)
{
    if (device_list_find(list, device) < 0)
        list->items[list->count++] = device;
}

void device_list_indices(const struct device_list *list, uint32_t indices[DEVICE_MOST])
{
    for (cl_uint i = 0; i < list->count; i++)
        indices[i] = list->items[i]->index;
}

cl_int device_list_from(const cl_device_id *devices, cl_uint count,
                        const struct device_list *allowed, struct device_list *list)
{
    list->count = 0;
    if (!devices || count == 0)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (allowed ? device_list_find(allowed, devices[i]) < 0
                    : !object_is(devices[i], OBJECT_DEVICE) ||
                          devices[i]->object.session != devices[0]->object.session)
            return CL_INVALID_DEVICE;
        device_list_add(list, devices[i]);
    }
    return CL_SUCCESS;
}

cl_int device_list_of_type(struct remote_session *session, cl_device_type type,
                           struct device_list *list)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    list->count = 0;
    if (!(type & known))
        return CL_INVALID_DEVICE_TYPE;
    for (cl_uint i = 0; i < session->device_count; i++) {
        cl_device_id device = &session->devices[i];
        cl_device_type own = device_number(device, CL_DEVICE_TYPE);
        own = i == 0 ? own | CL_DEVICE_TYPE_DEFAULT : own & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
        if (own & type)
            device_list_add(list, device);
    }
    return list->count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    struct remote_session *session = platform_session(platform);
    if (!session)
        return CL_INVALID_PLATFORM;
    if (devices ? room == 0 : !count)
        return CL_INVALID_VALUE;
    struct device_list list;
    cl_int status = device_list_of_type(session, type, &list);
    for (cl_uint i = 0; devices && i < MIN(room, list.count); i++)
        devices[i] = list.items[i];
    if (count)
        *count = list.count;
    return status;
}

static cl_int await_description(cl_device_id device)
{
    struct remote_session *session = device->object.session;
    if (session->state == REMOTE_READY)
        return CL_SUCCESS;
    SESSION_GUARD(session);
    return session_await_welcome(session);
}

static cl_int get_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(device, OBJECT_DEVICE))
        return CL_INVALID_DEVICE;
    cl_int status = await_description(device);
    if (status != CL_SUCCESS)
        return status;

    switch (name) {
    case CL_DEVICE_PLATFORM:
        return QUERY_VALUE(query, cl_platform_id, platform_handle());
    case CL_DEVICE_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, 1);
    case CL_DEVICE_AVAILABLE:
        return QUERY_VALUE(query, cl_bool, !session_is_lost(device->object.session));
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
    return object_is(device, OBJECT_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static cl_int get_host_timer(cl_device_id device, cl_ulong *host)
{
    if (!object_is(device, OBJECT_DEVICE))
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
