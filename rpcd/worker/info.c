#include "rpcd/worker/info.h"

#include "rpcd/worker/allocate.h"

#include <string.h>

/* Drivers answer these, but the headers lack them. */
#define DEVICE_SPIR_VERSIONS 0x40E0
#define DEVICE_TOPOLOGY_AMD 0x4037
#define DEVICE_PCI_BUS_ID_NV 0x4008
#define DEVICE_PCI_SLOT_ID_NV 0x4009

static const cl_uint platform_bytes[] = {
    CL_PLATFORM_PROFILE,        CL_PLATFORM_VERSION,    CL_PLATFORM_NAME,
    CL_PLATFORM_VENDOR,         CL_PLATFORM_EXTENSIONS, CL_PLATFORM_EXTENSIONS_WITH_VERSION,
    CL_PLATFORM_ICD_SUFFIX_KHR,
};

static const cl_uint platform_uint32[] = {CL_PLATFORM_NUMERIC_VERSION};

static const cl_uint platform_uint64[] = {CL_PLATFORM_HOST_TIMER_RESOLUTION};

static const cl_uint device_bytes[] = {
    CL_DRIVER_VERSION,
    CL_DEVICE_NAME,
    CL_DEVICE_VENDOR,
    CL_DEVICE_PROFILE,
    CL_DEVICE_VERSION,
    CL_DEVICE_EXTENSIONS,
    CL_DEVICE_OPENCL_C_VERSION,
    CL_DEVICE_BUILT_IN_KERNELS,
    CL_DEVICE_IL_VERSION,
    CL_DEVICE_EXTENSIONS_WITH_VERSION,
    CL_DEVICE_ILS_WITH_VERSION,
    CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION,
    CL_DEVICE_OPENCL_C_ALL_VERSIONS,
    CL_DEVICE_OPENCL_C_FEATURES,
    CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED,
    CL_DEVICE_BOARD_NAME_AMD,
    DEVICE_SPIR_VERSIONS,
};

static const cl_uint device_uint32[] = {
    CL_DEVICE_VENDOR_ID,
    CL_DEVICE_MAX_COMPUTE_UNITS,
    CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
    CL_DEVICE_MAX_CLOCK_FREQUENCY,
    CL_DEVICE_ADDRESS_BITS,
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_MAX_SAMPLERS,
    CL_DEVICE_MEM_BASE_ADDR_ALIGN,
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE,
    CL_DEVICE_GLOBAL_MEM_CACHE_TYPE,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
    CL_DEVICE_MAX_CONSTANT_ARGS,
    CL_DEVICE_LOCAL_MEM_TYPE,
    CL_DEVICE_ERROR_CORRECTION_SUPPORT,
    CL_DEVICE_ENDIAN_LITTLE,
    CL_DEVICE_AVAILABLE,
    CL_DEVICE_COMPILER_AVAILABLE,
    CL_DEVICE_LINKER_AVAILABLE,
    CL_DEVICE_HOST_UNIFIED_MEMORY,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
    CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
    CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
    CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
    CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
    CL_DEVICE_MAX_ON_DEVICE_QUEUES,
    CL_DEVICE_MAX_ON_DEVICE_EVENTS,
    CL_DEVICE_MAX_PIPE_ARGS,
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
    CL_DEVICE_PIPE_MAX_PACKET_SIZE,
    CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
    CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
    CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,
    CL_DEVICE_MAX_NUM_SUB_GROUPS,
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
    CL_DEVICE_NUMERIC_VERSION,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
    CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
    CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
    CL_DEVICE_PIPE_SUPPORT,
    CL_DEVICE_LUID_VALID_KHR,
    CL_DEVICE_NODE_MASK_KHR,
    CL_DEVICE_PCI_BUS_INFO_KHR,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
    CL_DEVICE_REGISTERS_PER_BLOCK_NV,
    CL_DEVICE_WARP_SIZE_NV,
    CL_DEVICE_GPU_OVERLAP_NV,
    CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV,
    CL_DEVICE_INTEGRATED_MEMORY_NV,
    CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD,
    CL_DEVICE_SIMD_WIDTH_AMD,
    CL_DEVICE_WAVEFRONT_WIDTH_AMD,
    CL_DEVICE_GFXIP_MAJOR_AMD,
    CL_DEVICE_GFXIP_MINOR_AMD,
    DEVICE_PCI_BUS_ID_NV,
    DEVICE_PCI_SLOT_ID_NV,
    /* Bytes that are not text, and so must not be given a NUL. */
    CL_DRIVER_UUID_KHR,
    CL_DEVICE_UUID_KHR,
    CL_DEVICE_LUID_KHR,
    DEVICE_TOPOLOGY_AMD,
};

static const cl_uint device_uint64[] = {
    CL_DEVICE_TYPE,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    CL_DEVICE_SINGLE_FP_CONFIG,
    CL_DEVICE_DOUBLE_FP_CONFIG,
    CL_DEVICE_HALF_FP_CONFIG,
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
    CL_DEVICE_GLOBAL_MEM_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
    CL_DEVICE_LOCAL_MEM_SIZE,
    CL_DEVICE_EXECUTION_CAPABILITIES,
    CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
    CL_DEVICE_SVM_CAPABILITIES,
    CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
    CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
};

static const cl_uint device_sizes[] = {
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_SIZES,
    CL_DEVICE_IMAGE2D_MAX_WIDTH,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
    CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION,
    CL_DEVICE_PARTITION_PROPERTIES,
    CL_DEVICE_PARTITION_TYPE,
    CL_DEVICE_PRINTF_BUFFER_SIZE,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
    CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
    CL_DEVICE_SUB_GROUP_SIZES_INTEL,
};

static const cl_uint work_group_uint64[] = {
    CL_KERNEL_LOCAL_MEM_SIZE,
    CL_KERNEL_PRIVATE_MEM_SIZE,
};

static const cl_uint work_group_sizes[] = {
    CL_KERNEL_WORK_GROUP_SIZE,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
};

static const cl_uint parameter_bytes[] = {
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_NAME,
};

static const cl_uint parameter_uint32[] = {
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
};

static const cl_uint parameter_uint64[] = {CL_KERNEL_ARG_TYPE_QUALIFIER};

static const struct query_group {
    const cl_uint *names;
    size_t count;
    unsigned subject;
    Wire__Info__Type type;
} groups[] = {
#define GROUP(names, subject, type)                                 \
    {                                                               \
        names, ARRAY_SIZE(names), subject, WIRE__INFO__TYPE__##type \
    }
    GROUP(platform_bytes, ABOUT_PLATFORM, BYTES),
    GROUP(platform_uint32, ABOUT_PLATFORM, UINT32),
    GROUP(platform_uint64, ABOUT_PLATFORM, UINT64),
    GROUP(device_bytes, ABOUT_DEVICE, BYTES),
    GROUP(device_uint32, ABOUT_DEVICE, UINT32),
    GROUP(device_uint64, ABOUT_DEVICE, UINT64),
    GROUP(device_sizes, ABOUT_DEVICE, SIZE),
    GROUP(work_group_uint64, ABOUT_WORK_GROUP, UINT64),
    GROUP(work_group_sizes, ABOUT_WORK_GROUP, SIZE),
    GROUP(parameter_bytes, ABOUT_PARAMETER, BYTES),
    GROUP(parameter_uint32, ABOUT_PARAMETER, UINT32),
    GROUP(parameter_uint64, ABOUT_PARAMETER, UINT64),
#undef GROUP
};

static cl_int ask(const struct subject *subject, cl_uint name, size_t size, void *value,
                  size_t *needed)
{
    switch (subject->kind) {
    case ABOUT_PLATFORM:
        return clGetPlatformInfo(subject->platform, name, size, value, needed);
    case ABOUT_DEVICE:
        return clGetDeviceInfo(subject->device, name, size, value, needed);
    case ABOUT_PROGRAM:
        return clGetProgramInfo(subject->program, name, size, value, needed);
    case ABOUT_BUILD:
        return clGetProgramBuildInfo(subject->program, subject->device, name, size, value, needed);
    case ABOUT_KERNEL:
        return clGetKernelInfo(subject->kernel, name, size, value, needed);
    case ABOUT_WORK_GROUP:
        return clGetKernelWorkGroupInfo(subject->kernel, subject->device, name, size, value,
                                        needed);
    case ABOUT_PARAMETER:
        return clGetKernelArgInfo(subject->kernel, subject->index, name, size, value, needed);
    }
    return CL_INVALID_VALUE;
}

bool info_get(const struct subject *subject, cl_uint name, void *value, size_t size)
{
    memset(value, 0, size);
    return ask(subject, name, size, value, NULL) == CL_SUCCESS;
}

/* Returns the answer with a NUL after it, or NULL. */
static void *fetch(struct arena *arena, const struct subject *subject, cl_uint name, size_t *size)
{
    *size = 0;
    if (ask(subject, name, 0, NULL, size) != CL_SUCCESS)
        return NULL;
    void *value = allocate_in(arena, *size + 1, 1);
    return *size == 0 || ask(subject, name, *size, value, NULL) == CL_SUCCESS ? value : NULL;
}

char *info_text(struct arena *arena, const struct subject *subject, cl_uint name)
{
    size_t size;
    char *text = fetch(arena, subject, name, &size);
    return text ? text : allocate_in(arena, 1, 1);
}

static void store_numbers(struct arena *arena, Wire__Info *info, const void *value, size_t size)
{
    bool narrow = info->type == WIRE__INFO__TYPE__UINT32 ||
                  (info->type == WIRE__INFO__TYPE__SIZE && sizeof(size_t) == sizeof(uint32_t)) ||
                  size == sizeof(uint32_t); /* some drivers give a bit field as a cl_uint */
    info->n_numbers = size / (narrow ? sizeof(uint32_t) : sizeof(uint64_t));
    info->numbers = allocate_in(arena, info->n_numbers, sizeof *info->numbers);
    for (size_t i = 0; i < info->n_numbers; i++)
        info->numbers[i] = narrow ? ((const uint32_t *)value)[i] : ((const uint64_t *)value)[i];
}

static Wire__Info *describe(struct arena *arena, const struct subject *subject, cl_uint name,
                            Wire__Info__Type type)
{
    size_t size;
    void *value = fetch(arena, subject, name, &size);
    if (!value)
        return NULL;
    Wire__Info *info = allocate_message(arena, &wire__info__descriptor);
    info->name = name;
    info->type = type;
    if (type == WIRE__INFO__TYPE__BYTES)
        info->data = (ProtobufCBinaryData){size, value};
    else
        store_numbers(arena, info, value, size);
    return info;
}

Wire__Info **info_collect(struct arena *arena, const struct subject *subject, size_t *count)
{
    const struct query_group *end = groups + ARRAY_SIZE(groups);
    size_t most = 0;
    for (const struct query_group *group = groups; group < end; group++)
        most += group->subject == subject->kind ? group->count : 0;

    Wire__Info **answers = allocate_in(arena, most, sizeof *answers);
    *count = 0;
    for (const struct query_group *group = groups; group < end; group++) {
        for (size_t i = 0; group->subject == subject->kind && i < group->count; i++) {
            answers[*count] = describe(arena, subject, group->names[i], group->type);
            *count += answers[*count] != NULL;
        }
    }
    return answers;
}
