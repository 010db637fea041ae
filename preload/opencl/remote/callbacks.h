/* The program's callbacks, which run on a thread of their own so that they may call OpenCL. */
#ifndef PRELOAD_OPENCL_REMOTE_CALLBACKS_H
#define PRELOAD_OPENCL_REMOTE_CALLBACKS_H

#include "preload/opencl/remote/object.h"

struct callback {
    struct list link;
    void *handle;
    void *data;
    object_destructor *destructor;

    /* Without a destructor: `handle` is an event, which the callback holds. */
    void (*notify)(cl_event event, cl_int status, void *data);
    cl_int status;
};

/* Makes sure that the thread runs. Returns NULL on failure. */
struct callback *callback_create(void *handle, void *data);

/* Moves the callbacks to the thread, which runs and frees them in order. */
void callbacks_post(struct list *callbacks);

/* Runs and frees them here and now. Call it with no lock held. */
void callbacks_run(struct list *callbacks);

/*
 * Gives posted callbacks a moment to finish. OpenCL does not promise that they have run when a wait
 * returns, but programs assume it; and a callback may need a lock that the caller has, so the
 * moment is bounded. Call it with no lock held.
 */
void callbacks_await(void);

/* For a forked child, which has no thread. */
void callbacks_forget(void);

#endif
