/*
 * The thread on which the program's event callbacks run. A callback may call OpenCL and wait for a
 * context's turn, so it must block neither the driver's threads nor the turn's holder.
 */
#ifndef PRELOAD_OPENCL_ROUTER_CALLBACK_H
#define PRELOAD_OPENCL_ROUTER_CALLBACK_H

#include "common/list.h"

struct callback {
    struct list link;
    void (*run)(struct callback *callback); /* may free it */
};

/* Returns 0 or a negative errno. Must succeed before anything is posted. */
int callback_start(void);

/* Callbacks run one at a time, in this order. */
void callback_post(struct callback *callback);

/* Programs expect the callbacks of what they have waited for to have run. This gives them the time,
 * but not for ever: one may need a lock that the caller holds. */
void callback_catch_up(void);

void callback_after_fork(void);

#endif
