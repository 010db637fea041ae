/* Command queues. They exist only here: on the server, a device's queues in a context are one. */
#ifndef PRELOAD_OPENCL_REMOTE_QUEUE_H
#define PRELOAD_OPENCL_REMOTE_QUEUE_H

#include "preload/opencl/remote/object.h"

struct _cl_command_queue {
    struct object object;
    cl_device_id device;
    uint64_t server_queue;
    cl_command_queue_properties flags;
    cl_queue_properties properties[3];
    size_t property_count;

    /* Its commands that wait for user events. */
    size_t held;
    size_t held_barriers;

    /* The same counts, of those that the present pass of held_release has left waiting. */
    size_t passed;
    size_t passed_barriers;
};

#endif
