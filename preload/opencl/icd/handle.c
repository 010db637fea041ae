#include "preload/opencl/icd/handle.h"

#include <pthread.h>
#include <stdlib.h>

#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/state/queue.h"

struct destructor {
    struct callback callback;
    handle_destructor *function;
    void *handle;
    void *data;
};

cl_icd_dispatch icd_table;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

bool handle_lock(void)
{
    pthread_mutex_lock(&lock);
    return true;
}

void handle_unlock(UNUSED const bool *unused)
{
    pthread_mutex_unlock(&lock);
}

void handle_await_change(void)
{
    pthread_cond_wait(&changed, &lock);
}

void handle_await_queue(struct queue *queue, uint64_t sequence)
{
    pthread_mutex_unlock(&lock);
    batch_finish_up_to(queue, sequence);
    pthread_mutex_lock(&lock);
}

void handle_announce_change(void)
{
    pthread_cond_broadcast(&changed);
}

void handle_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void *handle_create(enum handle_kind kind, size_t size, cl_context context,
                    void (*end)(struct handle *handle))
{
    struct handle *handle = calloc(1, size);
    if (!handle)
        return NULL;
    *handle = (struct handle){&icd_table, kind, 1, 1, engine.forks, context, .end = end};
    list_init(&handle->destructors);
    handle_hold(context);
    return handle;
}

void handle_hold(void *any)
{
    struct handle *handle = any;
    if (handle)
        handle->holds++;
}

void handle_drop(void *any)
{
    struct handle *handle = any;
    if (!handle || --handle->holds > 0 || handle->forks != engine.forks)
        return;
    cl_context context = handle->context;
    handle->kind = HANDLE_DEAD;
    list_for_each (struct callback, callback, &handle->destructors, link)
        callback_post_destructor(callback);
    handle->end(handle);
    handle_drop(context);
}

void *handle_result(void *any, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    if (status == CL_SUCCESS)
        return any;
    handle_drop(any);
    return NULL;
}

static cl_int invalid_handle(enum handle_kind kind)
{
    switch (kind) {
    case HANDLE_CONTEXT:
        return CL_INVALID_CONTEXT;
    case HANDLE_QUEUE:
        return CL_INVALID_COMMAND_QUEUE;
    case HANDLE_MEMORY:
        return CL_INVALID_MEM_OBJECT;
    case HANDLE_SAMPLER:
        return CL_INVALID_SAMPLER;
    case HANDLE_PROGRAM:
        return CL_INVALID_PROGRAM;
    case HANDLE_KERNEL:
        return CL_INVALID_KERNEL;
    default:
        return CL_INVALID_EVENT;
    }
}

cl_int handle_retain(void *any, enum handle_kind kind)
{
    struct handle *handle = any;
    if (!handle_is(handle, kind))
        return invalid_handle(kind);
    handle->references++;
    handle->holds++;
    return CL_SUCCESS;
}

cl_int handle_release(void *any, enum handle_kind kind)
{
    struct handle *handle = any;
    if (!handle_is(handle, kind) || handle->references == 0)
        return invalid_handle(kind);
    handle->references--;
    struct list due, *outer = callback_begin_release(&due);
    handle_drop(handle);
    callback_end_release(outer);
    return CL_SUCCESS;
}

static void run_destructor(struct callback *callback)
{
    AUTO_FREE struct destructor *destructor = CONTAINER_OF(callback, struct destructor, callback);
    destructor->function(destructor->handle, destructor->data);
}

cl_int handle_add_destructor(void *any, enum handle_kind kind, handle_destructor *function,
                             void *data)
{
    struct handle *handle = any;
    if (!handle_is(handle, kind))
        return invalid_handle(kind);
    if (!function)
        return CL_INVALID_VALUE;
    struct destructor *destructor = callback_start() == 0 ? malloc(sizeof *destructor) : NULL;
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    *destructor = (struct destructor){{.run = run_destructor}, function, handle, data};
    ICD_GUARD;
    list_append(handle->destructors.next, &destructor->callback.link); /* the newest runs first */
    return CL_SUCCESS;
}
