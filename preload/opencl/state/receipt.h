/* What a server has said of one command. */
#ifndef PRELOAD_OPENCL_STATE_RECEIPT_H
#define PRELOAD_OPENCL_STATE_RECEIPT_H

#include "preload/opencl/api/opencl.h"

#include <stdint.h>

struct receipt {
    uint64_t sequence;
    cl_int failure;
    uint64_t started_ns; /* on clock_now_ns(), where times were asked for */
    uint64_t ended_ns;
    uint64_t digest; /* the XXH3-64 of a read's packed bytes, where that was asked for */
};

#endif
