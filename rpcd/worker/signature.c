#include "rpcd/worker/signature.h"

#include "rpcd/worker/allocate.h"
#include "rpcd/worker/info.h"

#include <stdalign.h>
#include <string.h>

#define KIND(name) WIRE__PARAMETER__KIND__##name
#define LARGEST_VALUE 4096

/* Returns 0 for all but the language's scalars and vectors. */
static uint32_t size_of_type(const char *name)
{
    static const struct {
        const char *name;
        uint32_t size;
    } scalars[] = {
        {"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"half", 2},   {"int", 4},
        {"uint", 4}, {"float", 4}, {"long", 8},  {"ulong", 8},  {"double", 8},
    };
    static const struct {
        const char *suffix;
        uint32_t lanes;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
    for (size_t i = 0; i < ARRAY_SIZE(scalars); i++) {
        size_t length = strlen(scalars[i].name);
        for (size_t j = 0; j < ARRAY_SIZE(widths); j++) {
            if (strncmp(name, scalars[i].name, length) == 0 &&
                strcmp(name + length, widths[j].suffix) == 0)
                return scalars[i].size * widths[j].lanes;
        }
    }
    return 0;
}

/* Zeros are harmless whatever the parameter is: at worst they are a null handle. */
static cl_int offer_zeros(const struct subject *parameter, size_t size)
{
    static const alignas(128) uint8_t zeros[2 * LARGEST_VALUE];
    return clSetKernelArg(parameter->kernel, parameter->index, size, zeros);
}

/* Returns the size that the driver takes, or 0 if it takes any. PoCL also takes three quarters of
 * it, in case the type is a vector of three. */
static uint32_t probe_size(const struct subject *parameter)
{
    uint32_t least = 1;
    while (least < LARGEST_VALUE && offer_zeros(parameter, least) != CL_SUCCESS)
        least++;
    if (least == LARGEST_VALUE || offer_zeros(parameter, 2 * least + 1) == CL_SUCCESS)
        return 0;
    uint32_t size = 2 * least;
    while (size > least && offer_zeros(parameter, size) != CL_SUCCESS)
        size--;
    return size;
}

/* Without argument info, the driver's complaints still tell the kinds apart. */
static Wire__Parameter__Kind probe_kind(const struct subject *parameter)
{
    if (clSetKernelArg(parameter->kernel, parameter->index, 4 * sizeof(cl_mem), NULL) == CL_SUCCESS)
        return KIND(LOCAL);
    cl_int verdict = offer_zeros(parameter, sizeof(cl_mem));
    if (verdict == CL_INVALID_SAMPLER)
        return KIND(SAMPLER);
    if (verdict == CL_INVALID_MEM_OBJECT || verdict == CL_INVALID_ARG_VALUE)
        return KIND(READ_WRITE_IMAGE);
    if (verdict == CL_INVALID_DEVICE_QUEUE)
        return KIND(UNKNOWN);
    if (clSetKernelArg(parameter->kernel, parameter->index, sizeof(cl_mem), NULL) == CL_SUCCESS)
        return KIND(GLOBAL);
    return KIND(VALUE);
}

static Wire__Parameter__Kind find_kind(const struct subject *parameter, const char *type)
{
    cl_uint address, access;
    cl_ulong qualifiers;
    if (!info_get(parameter, CL_KERNEL_ARG_ADDRESS_QUALIFIER, &address, sizeof address))
        return probe_kind(parameter);
    info_get(parameter, CL_KERNEL_ARG_ACCESS_QUALIFIER, &access, sizeof access);
    info_get(parameter, CL_KERNEL_ARG_TYPE_QUALIFIER, &qualifiers, sizeof qualifiers);

    if (qualifiers & CL_KERNEL_ARG_TYPE_PIPE || strcmp(type, "queue_t") == 0)
        return KIND(UNKNOWN);
    if (strcmp(type, "sampler_t") == 0)
        return KIND(SAMPLER);
    if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY)
        return KIND(READ_IMAGE);
    if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        return KIND(WRITE_IMAGE);
    if (access == CL_KERNEL_ARG_ACCESS_READ_WRITE)
        return KIND(READ_WRITE_IMAGE);
    if (address == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        return KIND(GLOBAL);
    if (address == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        return KIND(CONSTANT);
    if (address == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return KIND(LOCAL);
    /* Any other name may be a typedef of a handle. */
    return size_of_type(type) ? KIND(VALUE) : probe_kind(parameter);
}

static Wire__Parameter *describe_parameter(struct arena *arena, cl_kernel kernel, cl_uint index)
{
    const struct subject subject = {ABOUT_PARAMETER, .kernel = kernel, .index = index};
    const char *type = info_text(arena, &subject, CL_KERNEL_ARG_TYPE_NAME);
    Wire__Parameter *parameter = allocate_message(arena, &wire__parameter__descriptor);
    parameter->info = info_collect(arena, &subject, &parameter->n_info);
    parameter->kind = find_kind(&subject, type);
    if (parameter->kind == KIND(VALUE))
        parameter->size = size_of_type(type) ? size_of_type(type) : probe_size(&subject);
    return parameter;
}

/* Returns the function that tells of the device's sub-groups, or NULL if it has none. */
static __typeof__(clGetKernelSubGroupInfo) *
find_sub_group_query(struct arena *arena, const struct devices *devices, cl_device_id device)
{
    const struct subject subject = {ABOUT_DEVICE, .device = device};
    cl_uint most;
    if (info_get(&subject, CL_DEVICE_MAX_NUM_SUB_GROUPS, &most, sizeof most) && most > 0)
        return clGetKernelSubGroupInfo;
    if (!strstr(info_text(arena, &subject, CL_DEVICE_EXTENSIONS), "_subgroups"))
        return NULL;
    return clGetExtensionFunctionAddressForPlatform(devices->platform,
                                                    "clGetKernelSubGroupInfoKHR");
}

/* Shapes that tell apart the ways in which drivers divide work-groups. */
static const size_t sample_shapes[][3] = {{1},     {3},     {8},      {24},     {64},
                                          {100},   {256},   {1024},   {3, 5},   {8, 8},
                                          {1, 64}, {64, 2}, {16, 16}, {4, 4, 4}};

static void sample_sub_groups(struct arena *arena, const struct subject *group,
                              const struct devices *devices, Wire__KernelOnDevice *kernel)
{
    __typeof__(clGetKernelSubGroupInfo) *ask = find_sub_group_query(arena, devices, group->device);
    size_t limit;
    if (!ask || !info_get(group, CL_KERNEL_WORK_GROUP_SIZE, &limit, sizeof limit))
        return;
    kernel->sub_groups = allocate_in(arena, ARRAY_SIZE(sample_shapes), sizeof *kernel->sub_groups);
    for (size_t i = 0; i < ARRAY_SIZE(sample_shapes); i++) {
        const size_t *shape = sample_shapes[i];
        Wire__SubGroups *sample = allocate_message(arena, &wire__sub_groups__descriptor);
        sample->local_size = allocate_in(arena, 3, sizeof *sample->local_size);
        size_t items = 1, size, count;
        for (; sample->n_local_size < 3 && shape[sample->n_local_size]; sample->n_local_size++)
            items *= sample->local_size[sample->n_local_size] =
                (uint32_t)shape[sample->n_local_size];
        size_t shape_size = sample->n_local_size * sizeof *shape;
        if (items > limit ||
            ask(group->kernel, group->device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, shape_size,
                shape, sizeof size, &size, NULL) ||
            ask(group->kernel, group->device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, shape_size,
                shape, sizeof count, &count, NULL))
            continue;
        sample->size = (uint32_t)size;
        sample->count = (uint32_t)count;
        kernel->sub_groups[kernel->n_sub_groups++] = sample;
    }
}

static Wire__Kernel *describe_kernel(struct arena *arena, cl_kernel handle,
                                     const struct devices *devices)
{
    const struct subject subject = {ABOUT_KERNEL, .kernel = handle};
    Wire__Kernel *kernel = allocate_message(arena, &wire__kernel__descriptor);
    kernel->name = info_text(arena, &subject, CL_KERNEL_FUNCTION_NAME);
    kernel->attributes = info_text(arena, &subject, CL_KERNEL_ATTRIBUTES);

    /* First, since probing a local parameter adds to the kernel's local memory. */
    kernel->n_devices = devices->count;
    kernel->devices = allocate_in(arena, devices->count, sizeof *kernel->devices);
    for (cl_uint i = 0; i < devices->count; i++) {
        const struct subject group = {ABOUT_WORK_GROUP, .kernel = handle,
                                      .device = devices->ids[i]};
        kernel->devices[i] = allocate_message(arena, &wire__kernel_on_device__descriptor);
        kernel->devices[i]->info = info_collect(arena, &group, &kernel->devices[i]->n_info);
        sample_sub_groups(arena, &group, devices, kernel->devices[i]);
    }

    cl_uint count;
    info_get(&subject, CL_KERNEL_NUM_ARGS, &count, sizeof count);
    kernel->n_parameters = count;
    kernel->parameters = allocate_in(arena, count, sizeof *kernel->parameters);
    for (cl_uint i = 0; i < count; i++)
        kernel->parameters[i] = describe_parameter(arena, handle, i);
    return kernel;
}

Wire__Kernel **signature_list(struct arena *arena, cl_program program,
                              const struct devices *devices, size_t *count)
{
    char *names = info_text(arena, &(struct subject){ABOUT_PROGRAM, .program = program},
                            CL_PROGRAM_KERNEL_NAMES);
    size_t most = 1;
    for (const char *letter = names; *letter; letter++)
        most += *letter == ';';
    Wire__Kernel **kernels = allocate_in(arena, most, sizeof *kernels);
    *count = 0;
    for (const char *name; (name = strsep(&names, ";"));) {
        cl_kernel handle = name[0] ? clCreateKernel(program, name, NULL) : NULL;
        if (!handle)
            continue;
        kernels[(*count)++] = describe_kernel(arena, handle, devices);
        clReleaseKernel(handle);
    }
    return kernels;
}
