/* A sampler. */
#ifndef PRELOAD_OPENCL_STATE_SAMPLER_H
#define PRELOAD_OPENCL_STATE_SAMPLER_H

#include "preload/opencl/state/object.h"
#include "preload/opencl/state/remote.h"

struct context;

struct sampler {
    struct object object;
    struct context *context;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    struct remote remote;
};

#endif
