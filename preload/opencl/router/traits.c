#include "preload/opencl/router/traits.h"

#include "preload/opencl/router/router.h"
#include "preload/opencl/source/habits.h"

#include <xxhash.h>

char *traits_text(const cl_icd_dispatch *driver, cl_device_id device, cl_device_info name)
{
    size_t size = 0;
    driver->clGetDeviceInfo(device, name, 0, NULL, &size);
    char *text = calloc(1, size + 1);
    if (text && size)
        driver->clGetDeviceInfo(device, name, size, text, NULL);
    return text;
}

static bool keeps_denormals(const cl_icd_dispatch *driver, cl_device_id device, cl_device_info name)
{
    cl_device_fp_config config = 0;
    driver->clGetDeviceInfo(device, name, sizeof config, &config, NULL);
    return config & CL_FP_DENORM;
}

struct traits traits_read(const cl_icd_dispatch *driver, cl_device_id device)
{
    struct traits traits = {0};
    static const cl_device_info identity[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DRIVER_VERSION};
    for (size_t i = 0; i < ARRAY_SIZE(identity); i++) {
        AUTO_FREE char *text = traits_text(driver, device, identity[i]);
        traits.driver = XXH3_64bits_withSeed(text, text ? strlen(text) : 0, traits.driver);
    }
    driver->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof traits.type, &traits.type, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_ADDRESS_BITS, sizeof traits.address_bits,
                            &traits.address_bits, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof traits.vector_width,
                            &traits.vector_width, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_ENDIAN_LITTLE, sizeof traits.is_little_endian,
                            &traits.is_little_endian, NULL);

    AUTO_FREE char *extensions = traits_text(driver, device, CL_DEVICE_EXTENSIONS);
    AUTO_FREE char *version = traits_text(driver, device, CL_DEVICE_VERSION);
    cl_uint sub_groups = 0;
    /* Asking what a driver does not know would reach the program's error callback. */
    if (version && strcmp(version, "OpenCL 2.1") >= 0)
        driver->clGetDeviceInfo(device, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof sub_groups,
                                &sub_groups, NULL);
    traits.has_sub_groups = sub_groups || (extensions && strstr(extensions, "_subgroups"));
    traits.breaks_nested_do = version && strcasestr(version, "pocl");
    traits.has_doubles = extensions && strstr(extensions, "_fp64");
    traits.has_halves = extensions && strstr(extensions, "_fp16");
    traits.keeps_float_denormals = keeps_denormals(driver, device, CL_DEVICE_SINGLE_FP_CONFIG);
    traits.keeps_half_denormals =
        traits.has_halves && keeps_denormals(driver, device, CL_DEVICE_HALF_FP_CONFIG);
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

static size_t lock_step_width(const cl_icd_dispatch *driver, struct kernel_on side)
{
    size_t width = 0;
    driver->clGetKernelWorkGroupInfo(side.kernel, side.device,
                                     CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof width,
                                     &width, NULL);
    return width;
}

/* Whatever multiple a CPU prefers, no more work-items run in step on it than fit in a vector. */
static bool is_narrower(struct kernel_on here, struct kernel_on there)
{
    if (!(there.traits->type & CL_DEVICE_TYPE_GPU) &&
        (!(here.traits->type & CL_DEVICE_TYPE_CPU) ||
         there.traits->vector_width < here.traits->vector_width))
        return true;
    return lock_step_width(remote_driver(), there) < lock_step_width(&router.local, here);
}

/* Returns 0 if the driver does not say. */
static size_t ask_sub_groups(struct kernel_on here, cl_kernel_sub_group_info name,
                             const struct remote_sub_groups *sample)
{
    AUTO_FREE char *version = traits_text(&router.local, here.device, CL_DEVICE_VERSION);
    size_t answer = 0;
    if (version)
        (strcmp(version, "OpenCL 2.1") >= 0 ? router.local.clGetKernelSubGroupInfo
                                            : router.local.clGetKernelSubGroupInfoKHR)(
            here.kernel, here.device, name, sample->dimensions * sizeof(size_t), sample->group,
            sizeof answer, &answer, NULL);
    return answer;
}

static bool sub_groups_differ(struct kernel_on here, struct kernel_on there)
{
    size_t limit = 0, compared = 0;
    router.local.clGetKernelWorkGroupInfo(here.kernel, here.device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof limit, &limit, NULL);
    struct remote_sub_groups sample;
    for (size_t i = 0; remote_kernel_sub_groups(there.kernel, i, &sample); i++) {
        if (sample.group[0] * sample.group[1] * sample.group[2] > limit)
            continue;
        if (ask_sub_groups(here, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &sample) !=
                sample.size ||
            ask_sub_groups(here, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &sample) != sample.count)
            return true;
        compared++;
    }
    return compared == 0;
}

enum reason traits_compare(unsigned habits, const char *options, struct kernel_on here,
                           struct kernel_on there)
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
