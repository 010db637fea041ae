/* Events, which exist only here. Every read has one, whether or not the program asked for it. */
#ifndef PRELOAD_OPENCL_REMOTE_EVENT_H
#define PRELOAD_OPENCL_REMOTE_EVENT_H

#include "preload/opencl/remote/object.h"

struct _cl_event {
    struct object object;
    cl_command_queue queue; /* held; NULL for a user event */
    cl_command_type type;
    cl_int status;     /* CL_QUEUED while held back, CL_SUBMITTED, then CL_COMPLETE or an error */
    cl_int failure;    /* what the server has said, ahead of the end */
    uint64_t sequence; /* once sent */
    struct list callbacks;
    bool watched; /* counted in the ledger */

    bool profiled;
    bool timed; /* by the server, on whose clock the last two are until the end */
    uint64_t queued_ns;
    uint64_t submitted_ns;
    uint64_t started_ns;
    uint64_t ended_ns;

    /* Reads. */
    struct list read_link;
    void *target;
    struct box box;
    uint64_t *digest;

    cl_mem mapped; /* held until the end, for the sake of its mapped bytes */
};

/* Returns NULL when out of memory. */
cl_event event_create(cl_command_queue queue, cl_command_type type, bool profiled);

/* Checks a wait list, whose events must be of `context`. */
cl_int event_check_list(cl_context context, struct wait_list waits);

/* Whether it has yet to be sent, or for a user event, to be set. */
bool event_is_held(cl_event event);

void event_submitted(cl_event event, uint64_t sequence);
void event_note_times(cl_event event, uint64_t started_ns, uint64_t ended_ns);
void event_finish(cl_event event, cl_int status);

/* Waits, without the lock, for its end. Returns its status. */
cl_int event_wait(cl_event event);

#endif
