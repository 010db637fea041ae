/* Commands that always go to the local driver: most maps, native kernels, SVM, sharing, and those
 * of OpenCL 1.1 that order a queue. What they follow is brought to its end first. */
#ifndef PRELOAD_OPENCL_LAYER_LOCAL_CALLS_H
#define PRELOAD_OPENCL_LAYER_LOCAL_CALLS_H

#include "preload/opencl/layer/event.h"

struct queue;
struct range;

struct local_call {
    struct queue *queue; /* NULL for one that the engine does not know */
    struct local_waits waits;
    bool has_begun;
    cl_int status;
};

/* The memory that a command touches. */
struct touched {
    const cl_mem *handles;
    cl_uint count;
    bool writes;
    const struct range *part; /* of the one buffer; NULL for all of each object */
    bool replaces;            /* all of that part */
    bool cannot_fail;         /* it neither shows nor uses the results of earlier work */
};

/* The two arguments that stand for a call's wait list. */
#define WAITS(call) (call).waits.list.count, (call).waits.list.events

/* Returns whether to call the driver, whose answer goes into `status`. Either way the second
 * follows, and returns the answer for the program. */
bool local_call_open(struct local_call *call, cl_command_queue handle, cl_uint count,
                     const cl_event *events, struct touched touched);
cl_int local_call_close(struct local_call *call, bool blocking);

#endif
