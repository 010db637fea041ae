/* What all handles of server devices share. A handle lives while the program or an unfinished job
 * holds it. The engine's object in it may live longer, for a replay. */
#ifndef PRELOAD_OPENCL_ICD_HANDLE_H
#define PRELOAD_OPENCL_ICD_HANDLE_H

#include <stdatomic.h>
#include <stdint.h>

#include "common/list.h"
#include "preload/opencl/api/opencl.h"

struct queue;

/* Far from small numbers, so that a stray pointer is unlikely to pass for a handle. */
enum handle_kind {
    HANDLE_DEAD = 0x0ff10ad0,
    HANDLE_PLATFORM,
    HANDLE_DEVICE,
    HANDLE_CONTEXT,
    HANDLE_QUEUE,
    HANDLE_MEMORY,
    HANDLE_SAMPLER,
    HANDLE_PROGRAM,
    HANDLE_KERNEL,
    HANDLE_EVENT
};

struct handle {
    const cl_icd_dispatch *dispatch;
    _Atomic enum handle_kind kind;
    atomic_uint references; /* the program's own */
    atomic_uint holds;      /* those and ours */
    unsigned forks;         /* a forked child leaves its parent's handles alone */
    cl_context context;     /* held; NULL for a context */
    struct list destructors;
    void (*end)(struct handle *handle); /* frees it, or has the engine's object do that */
};

extern cl_icd_dispatch icd_table;

static inline bool handle_is(const void *any, enum handle_kind kind)
{
    const struct handle *handle = any;
    return handle && handle->dispatch == &icd_table && handle->kind == kind;
}

/* One lock covers what changes in handles. Nothing that may wait for a server is called with it. */
bool handle_lock(void);
void handle_unlock(const bool *unused);
#define ICD_GUARD __attribute__((cleanup(handle_unlock))) UNUSED bool guarded_ = handle_lock()

/* Let go of the lock until something is announced; and until the queue's jobs so far, or up to a
 * `sequence` other than 0, have ended. */
void handle_await_change(void);
void handle_await_queue(struct queue *queue, uint64_t sequence);
void handle_announce_change(void);

/* Returns `size` zeroed bytes that start with a handle of one reference, or NULL. */
void *handle_create(enum handle_kind kind, size_t size, cl_context context,
                    void (*end)(struct handle *handle));

/* These accept NULL, and need no lock. */
void handle_hold(void *any);
void handle_drop(void *any);

/* Ends a clCreate* call: returns the handle, or after a failure drops it and returns NULL. */
void *handle_result(void *any, cl_int status, cl_int *status_out);

typedef void handle_destructor(void *any, void *data);

/* The entry points that every kind has. They check the handle. */
cl_int handle_retain(void *any, enum handle_kind kind);
cl_int handle_release(void *any, enum handle_kind kind);
cl_int handle_add_destructor(void *any, enum handle_kind kind, handle_destructor *function,
                             void *data);

void handle_after_fork(void);

#endif
