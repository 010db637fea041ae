/*
 * The thread on which the program's callbacks run. A callback may call OpenCL, and wait there, so
 * it must block neither a driver's thread nor one that holds a lock or a turn of ours.
 */
#ifndef PRELOAD_OPENCL_API_CALLBACK_H
#define PRELOAD_OPENCL_API_CALLBACK_H

#include "common/list.h"

struct callback {
    struct list link;
    void (*run)(struct callback *callback); /* may free it */
};

/* Returns 0 or a negative errno. Must succeed before anything is posted. */
int callback_start(void);

/* Callbacks run one at a time, in this order. */
void callback_post(struct callback *callback);
/* Programs count on an idle object's destructors having run when its release returns. So between
 * the last two, what this thread gives to the first is kept in `due`, and then run here. */
void callback_post_destructor(struct callback *callback);
struct list *callback_begin_release(struct list *due);
void callback_end_release(struct list *outer);

/* Programs expect the callbacks of what they have waited for to have run. This gives them the time,
 * but not for ever: one may need a lock that the caller holds. */
void callback_catch_up(void);

void callback_after_fork(void);

#endif
