/* A command queue. */
#ifndef PRELOAD_OPENCL_STATE_QUEUE_H
#define PRELOAD_OPENCL_STATE_QUEUE_H

#include <stdatomic.h>
#include <stdint.h>

#include "common/list.h"
#include "preload/opencl/state/object.h"

struct context;

struct queue {
    struct object object;
    struct context *context;
    bool profiling;            /* the program asked for it */
    unsigned server_device;    /* its device's index there */
    _Atomic cl_int late_error; /* of a command that we had accepted; see failure.h */

    /* Under the context's lock. */
    struct list link;
    atomic_size_t pending; /* jobs that are held or in flight */
    uint64_t
        promised;     /* a blocking call has implied that its jobs up to this number are complete */
    unsigned passing; /* threads that are calling the local driver directly */

    /* With local devices. */
    cl_device_id device;
    uint64_t bit;     /* stands for it, and perhaps for others, in sets of queues */
    size_t alignment; /* of sub-buffers, in bytes */
    bool is_unlike;   /* its device is another kind than the context's first, for which builds are
                         pinned */
    bool timed;       /* the driver has profiling on, perhaps only for the scheduler */
    cl_queue_properties *properties; /* as the program gave them, where we changed them */
    size_t properties_size;
    atomic_bool unfinished;    /* the local driver may have work on it */
    atomic_bool flushed_by_us; /* since it was last finished */
};

#endif
