/*
 * A context is the unit of order and of placement.
 *
 * `lock` is held briefly. The turn is held for long: whoever has it places, sends and waits for the
 * context's work. Nothing that the turn's holder waits for depends on the program, so waiting for
 * the turn cannot deadlock.
 */
#ifndef PRELOAD_OPENCL_ROUTER_CONTEXT_H
#define PRELOAD_OPENCL_ROUTER_CONTEXT_H

#include "common/list.h"
#include "preload/opencl/router/journal.h"
#include "preload/opencl/router/measure.h"
#include "preload/opencl/router/mirror.h"
#include "preload/opencl/router/predefined.h"
#include "preload/opencl/router/record.h"
#include "preload/opencl/router/router.h"
#include "preload/opencl/router/traits.h"

#include <pthread.h>

struct private_queue {
    cl_device_id device;
    cl_command_queue handle;
};

struct context {
    struct record record;
    cl_device_id device; /* the first */
    size_t device_count;
    uint64_t device_hash; /* of its name: what is learned of one device is no guide to another */
    struct traits traits; /* of the first device */
    void *suggest_group;  /* its clGetKernelSuggestedLocalWorkSizeKHR, or NULL */
    struct predefines predefines;
    atomic_uint failures;           /* of work that had been accepted */
    atomic_uint failures_told;      /* how many there had been when the program last got an error */
    _Atomic enum reason stay_local; /* once set, for good */
    atomic_uint hidden_references;  /* the driver's, from objects of our own */
    atomic_uint argument_sets;      /* since the last batch */
    struct pacer *_Atomic pacer;
    struct mirrors mirrors;
    struct measures measures;

    pthread_mutex_t lock;
    pthread_cond_t changed;

    /* Under the lock. */
    bool turn_taken;
    struct list held; /* jobs that are not yet placed */
    size_t held_count;
    size_t held_bytes; /* copies of host data among them */
    uint64_t held_since_ns;
    uint64_t sequence; /* of the last job held */
    uint64_t promised; /* a blocking call has told the program that jobs up to this are complete */
    size_t visible_jobs; /* unfinished ones whose effect the program can see without asking */
    bool flush_wanted;
    bool results_wanted; /* by a callback, or by polling */
    unsigned passing;    /* threads that are calling the local driver directly */
    unsigned unset_user_events;
    struct list queues;
    cl_event completed_event;

    /* For the turn's holder; the lock's may look while nobody has the turn. */
    struct journal journal;
    double last_wait_seconds; /* for a server; the guess for the next, where there is no better */
    struct private_queue *private_queues;
    size_t private_queue_count;
    size_t private_queue_capacity;
    struct {
        int64_t offset_ns; /* the local device's clock, less ours */
        uint64_t checked_ns;
        cl_ulong last_end;
    } clock;
};

extern const struct record_class context_class;

void context_intercept(cl_icd_dispatch *table);

/* Returns a new reference, or NULL. */
static inline struct context *context_find(cl_context handle)
{
    return record_find(&context_class, handle);
}

void context_take_turn(struct context *context);
void context_end_turn(struct context *context);

/* Why nothing may be offloaded just now, if so. Needs the lock. */
enum reason context_obstacle(const struct context *context);

/* Keeps all later work local. */
void context_stay_local(struct context *context, enum reason reason);

/* A profiling, in-order queue that the program does not know of, or NULL. Needs the turn. */
cl_command_queue context_private_queue(struct context *context, cl_device_id device);

/* A local event that has completed, to stand in wait lists for one that did so on a server. */
cl_event context_completed_event(struct context *context);

#endif
