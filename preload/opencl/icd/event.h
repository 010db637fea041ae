/* Events, which exist only here. Every blocking call has one, whether or not the program asked. */
#ifndef PRELOAD_OPENCL_ICD_EVENT_H
#define PRELOAD_OPENCL_ICD_EVENT_H

#include "preload/opencl/api/command.h"
#include "preload/opencl/icd/handle.h"
#include "preload/opencl/place/device_clock.h"

struct _cl_event {
    struct handle handle;
    cl_command_queue queue; /* held; NULL for a user event */
    cl_command_type type;
    bool profiled;

    /* Under the lock. */
    cl_int status; /* CL_QUEUED behind a user event, CL_SUBMITTED, then CL_COMPLETE or an error */
    uint64_t sequence; /* of its job, once the engine has that */
    struct list callbacks;
    cl_ulong times[TIME_COUNT];
};

/* Returns NULL when out of memory. */
cl_event icd_event_create(cl_command_queue queue, cl_command_type type, bool profiled);

/* Checks a wait list, whose events must be of `context`. */
cl_int icd_event_check_list(cl_context context, struct wait_list waits);

/* The rest need the lock. */

/* Whether it waits for the program, and so is not with the engine. */
static inline bool icd_event_is_waiting(cl_event event)
{
    return event->queue ? event->status == CL_QUEUED : event->status > CL_COMPLETE;
}

/* Moves it on, and posts the callbacks that are due. */
void icd_event_set_status(cl_event event, cl_int status);

/* Waits, without the lock, for its end. Returns its status. */
cl_int icd_event_wait(cl_event event);

#endif
