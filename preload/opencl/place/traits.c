#include "preload/opencl/place/traits.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/lexer.h"
#include "common/macros.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/source/habits.h"
#include "preload/opencl/state/kernel.h"

bool traits_lists(const char *extensions, const char *pattern)
{
    struct token extension;
    while ((extension = lexer_next_token(&extensions)).kind && !token_matches(extension, pattern))
        continue;
    return extension.kind != TOKEN_END;
}

/* Returns a malloc'd answer, which is empty if there is none; or NULL without memory. */
static char *ask_text(traits_source *ask, const void *device, cl_device_info name)
{
    size_t size = 0;
    ask(device, name, (struct query){.size = &size});
    char *text = calloc(1, size + 1);
    if (text && size)
        ask(device, name, (struct query){size, text, NULL});
    return text;
}

#define ASK(name, variable) ask(device, name, (struct query){sizeof(variable), &(variable), NULL})

static bool keeps_denormals(traits_source *ask, const void *device, cl_device_info name)
{
    cl_device_fp_config config = 0;
    ASK(name, config);
    return config & CL_FP_DENORM;
}

struct traits traits_read(traits_source *ask, const void *device)
{
    struct traits traits = {0};
    static const cl_device_info identity[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DRIVER_VERSION};
    for (size_t i = 0; i < ARRAY_SIZE(identity); i++) {
        AUTO_FREE char *text = ask_text(ask, device, identity[i]);
        traits.driver = XXH3_64bits_withSeed(text, text ? strlen(text) : 0, traits.driver);
    }
    ASK(CL_DEVICE_TYPE, traits.type);
    ASK(CL_DEVICE_ADDRESS_BITS, traits.address_bits);
    ASK(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, traits.vector_width);
    ASK(CL_DEVICE_ENDIAN_LITTLE, traits.is_little_endian);

    AUTO_FREE char *extensions = ask_text(ask, device, CL_DEVICE_EXTENSIONS);
    AUTO_FREE char *version = ask_text(ask, device, CL_DEVICE_VERSION);
    if (!extensions || !version)
        return (struct traits){0};
    cl_uint sub_groups = 0;
    /* Asking what a driver does not know would reach the program's error callback. */
    traits.has_sub_group_query = strcmp(version, "OpenCL 2.1") >= 0;
    if (traits.has_sub_group_query)
        ASK(CL_DEVICE_MAX_NUM_SUB_GROUPS, sub_groups);
    traits.has_sub_groups = sub_groups || traits_lists(extensions, "*_subgroups*");
    traits.suggests_groups = traits_lists(extensions, "cl_khr_suggested_local_work_size");
    traits.breaks_nested_do = traits.shows_symbols = traits.launches_queue_behind_builds =
        strcasestr(version, "pocl");
    traits.has_doubles = traits_lists(extensions, "*_fp64");
    traits.has_halves = traits_lists(extensions, "*_fp16");
    traits.keeps_float_denormals = keeps_denormals(ask, device, CL_DEVICE_SINGLE_FP_CONFIG);
    traits.keeps_half_denormals =
        traits.has_halves && keeps_denormals(ask, device, CL_DEVICE_HALF_FP_CONFIG);
    return traits;
}

bool traits_match(struct traits a, struct traits b)
{
    return a.type == b.type && a.address_bits == b.address_bits &&
           a.vector_width == b.vector_width && a.is_little_endian == b.is_little_endian &&
           a.has_doubles == b.has_doubles && a.has_sub_groups == b.has_sub_groups &&
           a.keeps_float_denormals == b.keeps_float_denormals &&
           a.keeps_half_denormals == b.keeps_half_denormals;
}

static bool arithmetic_differs(unsigned habits, const char *options, const struct traits *here,
                               const struct traits *there)
{
    unsigned lacking = 0;
    if (here->has_doubles && !there->has_doubles)
        lacking |= strstr(options, OPTION_SINGLE_CONSTANTS) ? 0 : HABIT_DOUBLE_LITERALS;
    if (!strstr(options, OPTION_NO_DENORMALS)) {
        lacking |= here->keeps_float_denormals && !there->keeps_float_denormals ? HABIT_FLOATS : 0;
        lacking |= here->keeps_half_denormals && !there->keeps_half_denormals ? HABIT_HALVES : 0;
    }
    return habits & lacking;
}

/* Whatever multiple a CPU prefers, no more work-items run in step on it than fit in a vector. */
static bool is_narrower(struct kernel_here here, struct kernel_there there)
{
    if (!(there.traits->type & CL_DEVICE_TYPE_GPU) &&
        (!(here.traits->type & CL_DEVICE_TYPE_CPU) ||
         there.traits->vector_width < here.traits->vector_width))
        return true;
    size_t width = 0;
    local_driver.clGetKernelWorkGroupInfo(here.kernel, here.device,
                                          CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                          sizeof width, &width, NULL);
    return info_size(INFO_FIND(there.kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 0) <
           width;
}

/* Returns 0 if the driver does not say. */
static size_t ask_sub_groups(struct kernel_here here, cl_kernel_sub_group_info name,
                             size_t dimensions, const size_t *group)
{
    size_t answer = 0;
    (here.traits->has_sub_group_query ? local_driver.clGetKernelSubGroupInfo
                                      : local_driver.clGetKernelSubGroupInfoKHR)(
        here.kernel, here.device, name, dimensions * sizeof *group, group, sizeof answer, &answer,
        NULL);
    return answer;
}

static bool sub_groups_differ(struct kernel_here here, struct kernel_there there)
{
    size_t limit = 0, compared = 0;
    local_driver.clGetKernelWorkGroupInfo(here.kernel, here.device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof limit, &limit, NULL);
    for (size_t i = 0; i < there.kernel->n_sub_groups; i++) {
        const Wire__SubGroups *sample = there.kernel->sub_groups[i];
        size_t dimensions = MIN(sample->n_local_size, 3), group[3] = {1, 1, 1};
        for (size_t j = 0; j < dimensions; j++)
            group[j] = sample->local_size[j];
        if (group[0] * group[1] * group[2] > limit)
            continue;
        if (ask_sub_groups(here, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, dimensions, group) !=
                sample->size ||
            ask_sub_groups(here, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, dimensions, group) !=
                sample->count)
            return true;
        compared++;
    }
    return compared == 0;
}

enum reason traits_compare(unsigned habits, const char *options, struct kernel_here here,
                           struct kernel_there there)
{
    if (here.traits->is_little_endian != there.traits->is_little_endian ||
        (habits & HABIT_ADDRESS_SIZE && here.traits->address_bits != there.traits->address_bits))
        return REASON_LAYOUT;
    if (arithmetic_differs(habits, options, here.traits, there.traits))
        return REASON_ARITHMETIC;
    if (habits & HABIT_NESTED_DO && habits & HABIT_BARRIERS && there.traits->breaks_nested_do &&
        !here.traits->breaks_nested_do)
        return REASON_DRIVER_FAULT;
    if (habits & HABIT_LOCK_STEP && is_narrower(here, there))
        return REASON_LOCK_STEP;
    /* On a device without them, the calls are in a branch that was left out. */
    if (habits & HABIT_SUB_GROUPS && here.traits->has_sub_groups && sub_groups_differ(here, there))
        return REASON_SUB_GROUPS;
    return REASON_NONE;
}
