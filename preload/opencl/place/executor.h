/* What can run a journal's jobs again: the local driver, or a server. Needs the turn. */
#ifndef PRELOAD_OPENCL_PLACE_EXECUTOR_H
#define PRELOAD_OPENCL_PLACE_EXECUTOR_H

#include <stdbool.h>

#include "preload/opencl/api/opencl.h"

struct job;
struct memory;

struct executor {
    /* Makes its copy of the root what it was at the checkpoint. */
    cl_int (*rewind)(struct executor *executor, struct memory *root);

    /* Starts the job behind those before it. Of a read that has been delivered it takes only the
     * digest, into the receipt. */
    cl_int (*submit)(struct executor *executor, struct job *job);

    /* Waits for all that was submitted. */
    cl_int (*finish)(struct executor *executor);

    /* Whether a digest is there as soon as `submit` returns. */
    bool answers_at_once;
};

#endif
