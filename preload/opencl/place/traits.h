/* What decides whether a kernel means the same on two devices, beyond the macros that are pinned.
 */
#ifndef PRELOAD_OPENCL_PLACE_TRAITS_H
#define PRELOAD_OPENCL_PLACE_TRAITS_H

#include "preload/opencl/link/info.h"
#include "preload/opencl/state/reason.h"

struct traits {
    uint64_t driver; /* a hash of the device's name and the driver's version */
    cl_device_type type;
    cl_uint address_bits;
    cl_uint vector_width;
    cl_bool is_little_endian;
    bool has_doubles;
    bool has_halves;
    bool has_sub_groups;
    bool suggests_groups;     /* cl_khr_suggested_local_work_size */
    bool has_sub_group_query; /* in the core, as from OpenCL 2.1 */
    bool keeps_float_denormals;
    bool keeps_half_denormals;
    /* PoCL runs a do loop the same number of times in all of a group's work-items, if it holds
     * another loop and the kernel has barriers. */
    bool breaks_nested_do;
    /* PoCL's first link in a process loads its whole library, for four times the cost of compiling.
     * What it has only compiled is LLVM bitcode, which holds symbols' names as plain text. */
    bool shows_symbols;
    /* PoCL compiles a kernel for each work-group size at its launch, once no build is under way. */
    bool launches_queue_behind_builds;
};

/* These give a device the arithmetic of one that lacks doubles, or denormals. */
#define OPTION_SINGLE_CONSTANTS "-cl-single-precision-constant"
#define OPTION_NO_DENORMALS "-cl-denorms-are-zero"

/* Answers clGetDeviceInfo for a device of either side. */
typedef cl_int traits_source(const void *device, cl_device_info name, struct query query);

struct traits traits_read(traits_source *ask, const void *device);

/* Whether a list of extensions has one that matches `pattern`, as token_matches() takes it. */
bool traits_lists(const char *extensions, const char *pattern);

/* A kernel on the two sides. */
struct kernel_here {
    cl_kernel kernel;
    cl_device_id device;
    const struct traits *traits;
};
struct kernel_there {
    const Wire__KernelOnDevice *kernel;
    const struct traits *traits;
};

/* Whether kernels compute alike on the two, whatever their names. */
bool traits_match(struct traits a, struct traits b);

/* Why a kernel with these habits and options could give other results there, if so. */
enum reason traits_compare(unsigned habits, const char *options, struct kernel_here here,
                           struct kernel_there there);

#endif
