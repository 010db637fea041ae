/*
 * A layer that gives the driver beneath it the ways of others. Variables turn them on, and are read
 * at each call:
 *   QUIRK_REFUSE=launch|write  such an enqueue fails, as on a device that is out of memory
 *   QUIRK_HANG_ON=N            the enqueueing of a launch of N work-items never returns
 *   QUIRK_BUILD_MS=N           a build from source takes that much longer, and says so
 *   QUIRK_BUILD_WITH=TEXT      only one whose options hold that text does
 *   QUIRK_LINK_MS=N            a link takes that much longer, and says so
 *   QUIRK_VERSION=TEXT         the device's version
 *   QUIRK_SUB_GROUP=N          it has sub-groups of that size
 *   QUIRK_SUGGEST=N            it suggests, and takes, that work-group size where none is given
 *   QUIRK_WIDTH=N              its kernels prefer multiples of that
 *   QUIRK_KERNEL_LIMIT=N       its kernels say that they take no larger work-group
 *   QUIRK_NO_DENORMALS=1       it flushes single-precision denormals, and says so
 *   QUIRK_UNSTAMPED=1          no event has a time at which it was queued
 */
#include "common/macros.h"
#include "preload/opencl/api/opencl.h"

#include <CL/cl_layer.h>
#include <stdbool.h>

static cl_icd_dispatch below;

static size_t number(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

static bool refuses(const char *kind)
{
    const char *refused = getenv("QUIRK_REFUSE");
    return refused && strcmp(refused, kind) == 0;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *waits, cl_event *event)
{
    const size_t suggested[] = {number("QUIRK_SUGGEST"), 1, 1};
    while (number("QUIRK_HANG_ON") && global && global[0] == number("QUIRK_HANG_ON"))
        pause();
    if (refuses("launch"))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                        !local && suggested[0] ? suggested : local, count, waits,
                                        event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *bytes, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    if (refuses("write"))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return below.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, bytes, count, waits,
                                      event);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    size_t source_size = 0;
    const char *wanted = getenv("QUIRK_BUILD_WITH");
    if (getenv("QUIRK_BUILD_MS") && (!wanted || (options && strstr(options, wanted))))
        below.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
    if (source_size > 1) {
        fputs("building from source\n", stderr);
        usleep((useconds_t)number("QUIRK_BUILD_MS") * 1000);
    }
    char all[4096];
    snprintf(all, sizeof all, "%s%s", options ? options : "",
             number("QUIRK_NO_DENORMALS") ? " -cl-denorms-are-zero" : "");
    return below.clBuildProgram(program, count, devices, all, notify, data);
}

static cl_program link_inputs(cl_context context, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint input_count, const cl_program *inputs,
                              void (*notify)(cl_program, void *), void *data, cl_int *code)
{
    if (getenv("QUIRK_LINK_MS")) {
        fputs("linking\n", stderr);
        usleep((useconds_t)number("QUIRK_LINK_MS") * 1000);
    }
    return below.clLinkProgram(context, count, devices, options, input_count, inputs, notify, data,
                               code);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                          size_t *size)
{
    const char *version = getenv("QUIRK_VERSION");
    if (name == CL_DEVICE_VERSION && version)
        return info_answer(version, strlen(version) + 1, room, value, size);
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && number("QUIRK_NO_DENORMALS"))
        return info_answer(&(cl_device_fp_config){CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST},
                           sizeof(cl_device_fp_config), room, value, size);
    if (name == CL_DEVICE_MAX_NUM_SUB_GROUPS && number("QUIRK_SUB_GROUP"))
        return info_answer(&(cl_uint){1024}, sizeof(cl_uint), room, value, size);
    if (name != CL_DEVICE_EXTENSIONS || !number("QUIRK_SUGGEST"))
        return below.clGetDeviceInfo(device, name, room, value, size);
    char text[4096] = "cl_khr_suggested_local_work_size ";
    below.clGetDeviceInfo(device, name, sizeof text - strlen(text), strchr(text, '\0'), NULL);
    return info_answer(text, strlen(text) + 1, room, value, size);
}

static cl_int sub_group_info(UNUSED cl_kernel kernel, UNUSED cl_device_id device,
                             cl_kernel_sub_group_info name, size_t given, const void *shape,
                             size_t room, void *value, size_t *size)
{
    size_t width = number("QUIRK_SUB_GROUP"), items = 1;
    if (!width)
        return CL_INVALID_OPERATION;
    for (size_t i = 0; i < given / sizeof(size_t); i++)
        items *= ((const size_t *)shape)[i];
    size_t answer = name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE ? (items - 1) / width + 1 : width;
    return info_answer(&answer, sizeof answer, room, value, size);
}

static cl_int work_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                              size_t room, void *value, size_t *size)
{
    size_t width = number("QUIRK_WIDTH"), limit = number("QUIRK_KERNEL_LIMIT");
    if (name == CL_KERNEL_WORK_GROUP_SIZE && limit)
        return info_answer(&limit, sizeof limit, room, value, size);
    if (name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE && width)
        return info_answer(&width, sizeof width, room, value, size);
    return below.clGetKernelWorkGroupInfo(kernel, device, name, room, value, size);
}

static cl_int profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                             size_t *size)
{
    if (name == CL_PROFILING_COMMAND_QUEUED && number("QUIRK_UNSTAMPED"))
        return info_answer(&(cl_ulong){0}, sizeof(cl_ulong), room, value, size);
    return below.clGetEventProfilingInfo(event, name, room, value, size);
}

static cl_int suggest(UNUSED cl_command_queue queue, UNUSED cl_kernel kernel, cl_uint dimensions,
                      UNUSED const size_t *offset, UNUSED const size_t *global, size_t *local)
{
    for (cl_uint i = 0; i < dimensions; i++)
        local[i] = i ? 1 : number("QUIRK_SUGGEST");
    return CL_SUCCESS;
}

static void *find_function(cl_platform_id platform, const char *name)
{
    if (number("QUIRK_SUGGEST") && strcmp(name, "clGetKernelSuggestedLocalWorkSizeKHR") == 0)
        return suggest;
    return below.clGetExtensionFunctionAddressForPlatform(platform, name);
}

EXPORT cl_int clGetLayerInfo(UNUSED cl_layer_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    return info_answer(&(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_uint),
                       param_value_size, param_value, param_value_size_ret);
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch own = {
        .clEnqueueNDRangeKernel = launch,
        .clEnqueueWriteBuffer = write_buffer,
        .clBuildProgram = build,
        .clLinkProgram = link_inputs,
        .clGetDeviceInfo = device_info,
        .clGetKernelSubGroupInfo = sub_group_info,
        .clGetKernelWorkGroupInfo = work_group_info,
        .clGetEventProfilingInfo = profiling_info,
        .clGetExtensionFunctionAddressForPlatform = find_function,
    };
    memcpy(&below, target_dispatch, MIN(sizeof below, num_entries * sizeof(void *)));
    *layer_dispatch_ret = &own;
    *num_entries_ret = sizeof own / sizeof(void *);
    return CL_SUCCESS;
}
