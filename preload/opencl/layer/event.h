/*
 * Events for held commands. The local driver has never seen those, so the handles are our own, and
 * are translated wherever a wait list goes to it. Commands that go straight to the driver keep its
 * events.
 */
#ifndef PRELOAD_OPENCL_LAYER_EVENT_H
#define PRELOAD_OPENCL_LAYER_EVENT_H

#include <stdatomic.h>

#include "common/list.h"
#include "preload/opencl/api/command.h"
#include "preload/opencl/place/device_clock.h"

struct context;
struct queue;

struct event {
    const cl_icd_dispatch *dispatch; /* marks the handle as ours */
    unsigned forks;
    atomic_uint references;
    atomic_uint program_references;
    struct queue *queue;
    cl_command_type type;
    uint64_t sequence;
    uint64_t queued_ns;

    /* Under the context's lock. Either the status reaches its end, or a local event takes over. */
    cl_int status;
    cl_event local;
    cl_ulong times[TIME_COUNT];
    struct list callbacks;
};

/* Has one reference for the program and one for the caller. Returns NULL without memory. */
struct event *event_for_command(struct queue *queue, cl_command_type type);

/* Returns NULL for a handle that is not ours. */
struct event *event_from_handle(cl_event handle);

void event_release(struct event *event); /* accepts NULL */

/* Its command has ended without the local driver's own event. */
void event_complete(struct event *event, cl_int status, const cl_ulong *times);

/* Its command has been given to the local driver. Takes over `local`. */
void event_hand_over(struct event *event, cl_event local);

/* Keep and let go of a handle of either kind, unseen by the program. */
void event_keep(cl_event handle);
void event_let_go(cl_event handle);

/* Whether every entry is an event of the context that has not failed. */
bool wait_list_is_plain(struct wait_list waits, const struct context *context);

/* Whether one of our events in the list has yet to be placed or to come back; or has failed. */
bool wait_list_is_pending(struct wait_list waits);
bool wait_list_has_failed(struct wait_list waits);

/* A wait list as the local driver knows it. */
struct local_waits {
    struct wait_list list;
    cl_event *allocated;
    cl_event few[8];
};

/* Every command in the list must have been placed, and have completed if it went to a server. On
 * success the result is to be freed. A malformed list stays malformed, for the driver to reject. */
cl_int local_waits_init(struct local_waits *translated, struct wait_list waits);
void local_waits_free(struct local_waits *translated);

#endif
