#include "preload/opencl/icd/capabilities.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/text.h"

/* Extensions and features that change only the kernel language, image formats or queries, or
 * that give a core call another name. */
static const char *const carried[] = {
    "cl_khr_*_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_byte_addressable_store",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_expect_assume",
    "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_select_fprounding_mode",
    "cl_khr_spir",
    "cl_khr_spirv_extended_debug_info",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_srgb_image_writes",
    "cl_amd_fp64",
    "cl_amd_media_ops*",
    "cl_amd_popcnt",
    "cl_amd_printf",
    "cl_amd_vec3",
    "cl_arm_integer_dot_product_*",
    "cl_nv_compiler_options",
    "cl_nv_pragma_unroll",
    "cles_khr_int64",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_*",
    "__opencl_c_atomic_scope_*",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
};

/* Queries whose answer is zeros of this size. */
static const struct {
    cl_device_info name;
    size_t size;
} lacking[] = {
    {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool)},
    {CL_DEVICE_SVM_CAPABILITIES, sizeof(cl_bitfield)},
    {CL_DEVICE_PIPE_SUPPORT, sizeof(cl_bool)},
    {CL_DEVICE_MAX_PIPE_ARGS, sizeof(cl_uint)},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, sizeof(cl_uint)},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(cl_bitfield)},
    {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, sizeof(cl_bitfield)},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof(cl_uint)},
    {CL_DEVICE_MAX_ON_DEVICE_EVENTS, sizeof(cl_uint)},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof(cl_uint)},
    {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, sizeof(cl_bool)},
    {CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id)},
    {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof(cl_uint)},
    {CL_DEVICE_PARTITION_PROPERTIES, sizeof(cl_device_partition_property)},
    {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof(cl_bitfield)},
    {CL_DEVICE_PARTITION_TYPE, sizeof(cl_device_partition_property)},
    {CL_DEVICE_BUILT_IN_KERNELS, sizeof ""},
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0},
};

static bool is_carried(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(carried); i++)
        if (fnmatch(carried[i], name, 0) == 0)
            return true;
    return false;
}

static cl_int answer_extensions(struct query query, const Wire__Info *info)
{
    AUTO_FREE char *names = strdup(info_text(info));
    AUTO_FREE char *kept = names ? calloc(1, strlen(names) + 1) : NULL;
    if (!kept)
        return CL_OUT_OF_HOST_MEMORY;
    char *end = kept, *rest;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        if (is_carried(name))
            end = stpcpy(end == kept ? end : stpcpy(end, " "), name);
    return query_text(query, kept);
}

static bool is_carried_item(const cl_name_version *item)
{
    return is_carried(item->name);
}

static cl_version shown_version(cl_version version)
{
    return CL_VERSION_MAJOR(version) == 2 ? CL_MAKE_VERSION(1, 2, 0)
                                          : MIN(version, CL_MAKE_VERSION(3, 0, 0));
}

static bool is_shown_language(const cl_name_version *item)
{
    return shown_version(item->version) == item->version;
}

static cl_int answer_versioned_names(struct query query, const Wire__Info *info,
                                     bool (*is_shown)(const cl_name_version *))
{
    if (!info)
        return CL_INVALID_VALUE;
    size_t count = info->data.len / sizeof(cl_name_version), kept_count = 0;
    AUTO_FREE cl_name_version *kept = calloc(count + 1, sizeof *kept);
    if (!kept)
        return CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < count; i++) {
        cl_name_version *item = &kept[kept_count];
        memcpy(item, info->data.data + i * sizeof *item, sizeof *item);
        item->name[sizeof item->name - 1] = '\0';
        kept_count += is_shown(item);
    }
    return query_bytes(query, kept, kept_count * sizeof *kept);
}

/* Returns where a text such as "OpenCL 3.1 LINUX" has its number, or NULL. */
static char *find_version(const char *text, cl_version *version)
{
    char *number = strpbrk(text, "0123456789");
    if (!number || number[1] != '.' || number[2] < '0' || number[2] > '9')
        return NULL;
    *version = CL_MAKE_VERSION((cl_uint)(number[0] - '0'), (cl_uint)(number[2] - '0'), 0);
    return number;
}

static cl_int answer_version(struct query query, const Wire__Info *info, cl_version highest)
{
    AUTO_FREE char *text = strdup(info_text(info));
    if (!text)
        return CL_OUT_OF_HOST_MEMORY;
    cl_version version;
    char *number = find_version(text, &version);
    if (number) {
        version = MIN(shown_version(version), highest);
        number[0] = (char)('0' + CL_VERSION_MAJOR(version));
        number[2] = (char)('0' + CL_VERSION_MINOR(version));
    }
    return query_text(query, text);
}

cl_int capabilities_version(struct query query, const Wire__Info *info)
{
    return answer_version(query, info, CL_UINT_MAX);
}

cl_int capabilities_numeric_version(struct query query, const Wire__Info *info)
{
    if (!info)
        return CL_INVALID_VALUE;
    return QUERY_VALUE(query, cl_version, shown_version((cl_version)info_number(info, 0)));
}

static void hide_macro(FILE *stream, const char *name, const char *options)
{
    bool is_word =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
        strlen(name);
    if (*name && is_word && !is_carried(name) && !strstr(options, name))
        fprintf(stream, "#undef %s\n", name);
}

static void hide_version(FILE *stream, const Wire__Device *device)
{
    cl_version version;
    if (!find_version(info_text(INFO_FIND(device, CL_DEVICE_VERSION)), &version) ||
        shown_version(version) == version)
        return;
    version = shown_version(version);
    fprintf(stream, "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ %u%u0\n",
            CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
}

char *capabilities_prelude(const Wire__Device *device, const char *options)
{
    /* Compilers define these for devices that do not list them. */
    AUTO_FREE char *names = text_format("%s cl_khr_subgroups __opencl_c_subgroups __opencl_c_pipes "
                                        "__opencl_c_device_enqueue",
                                        info_text(INFO_FIND(device, CL_DEVICE_EXTENSIONS)));
    char *prelude = NULL, *rest;
    size_t size;
    FILE *stream = names ? open_memstream(&prelude, &size) : NULL;
    if (!stream)
        return NULL;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        hide_macro(stream, name, options);
    const Wire__Info *features = INFO_FIND(device, CL_DEVICE_OPENCL_C_FEATURES);
    for (size_t i = 0; features && i < features->data.len / sizeof(cl_name_version); i++) {
        cl_name_version feature;
        memcpy(&feature, features->data.data + i * sizeof feature, sizeof feature);
        feature.name[sizeof feature.name - 1] = '\0';
        hide_macro(stream, feature.name, options);
    }
    hide_version(stream, device);
    if (!text_close_stream(stream))
        free(TAKE(prelude));
    return prelude;
}

cl_int capabilities_answer(struct query query, cl_device_info name, const Wire__Info *info)
{
    static const uint64_t zeros;
    for (size_t i = 0; i < ARRAY_SIZE(lacking); i++)
        if (lacking[i].name == name)
            return query_bytes(query, &zeros, lacking[i].size);

    switch (name) {
    case CL_DEVICE_EXTENSIONS:
        return answer_extensions(query, info);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES:
        return answer_versioned_names(query, info, is_carried_item);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer_versioned_names(query, info, is_shown_language);
    case CL_DEVICE_VERSION:
        return capabilities_version(query, info);
    case CL_DEVICE_NUMERIC_VERSION:
        return capabilities_numeric_version(query, info);
    case CL_DEVICE_OPENCL_C_VERSION:
        /* Any later answer promises all of OpenCL C 2.0. */
        return answer_version(query, info, CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        return CL_INVALID_VALUE;
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return QUERY_VALUE(query, cl_device_exec_capabilities, CL_EXEC_KERNEL);
    default:
        return query_forward(query, info);
    }
}
