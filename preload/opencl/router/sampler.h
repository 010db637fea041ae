/* The program's samplers. */
#ifndef PRELOAD_OPENCL_ROUTER_SAMPLER_H
#define PRELOAD_OPENCL_ROUTER_SAMPLER_H

#include "preload/opencl/router/context.h"

struct sampler {
    struct record record;
    struct context *context;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    struct twin twin;
};

extern const struct record_class sampler_class;

void sampler_intercept(cl_icd_dispatch *table);

#endif
