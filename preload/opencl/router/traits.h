/* What decides whether a kernel means the same on two devices, beyond the macros that are pinned.
 */
#ifndef PRELOAD_OPENCL_ROUTER_TRAITS_H
#define PRELOAD_OPENCL_ROUTER_TRAITS_H

#include "preload/opencl/api/opencl.h"
#include "preload/opencl/router/reason.h"

struct traits {
    uint64_t driver; /* a hash of the device's name and the driver's version */
    cl_device_type type;
    cl_uint address_bits;
    cl_uint vector_width;
    cl_bool is_little_endian;
    bool has_doubles;
    bool has_halves;
    bool has_sub_groups;
    bool keeps_float_denormals;
    bool keeps_half_denormals;
    /* PoCL runs a do loop the same number of times in all of a group's work-items, if it holds
     * another loop and the kernel has barriers. */
    bool breaks_nested_do;
};

/* These give a device the arithmetic of one that lacks doubles, or denormals. */
#define OPTION_SINGLE_CONSTANTS "-cl-single-precision-constant"
#define OPTION_NO_DENORMALS "-cl-denorms-are-zero"

/* A kernel on one of the two sides. */
struct kernel_on {
    cl_kernel kernel;
    cl_device_id device;
    const struct traits *traits;
};

/* Returns a device's malloc'd answer, which is empty if it has none; or NULL without memory. */
char *traits_text(const cl_icd_dispatch *driver, cl_device_id device, cl_device_info name);

struct traits traits_read(const cl_icd_dispatch *driver, cl_device_id device);

/* Whether kernels compute alike on the two, whatever their names. */
bool traits_match(struct traits a, struct traits b);

/* Why a kernel with these habits and options could give other results there, if so. */
enum reason traits_compare(unsigned habits, const char *options, struct kernel_on here,
                           struct kernel_on there);

#endif
