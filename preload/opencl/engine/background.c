#include "preload/opencl/engine/background.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/thread.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/context.h"

/* Owned by its thread, which keeps the context only during a round and so never delays its end for
 * long. */
struct background {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct context *context; /* NULL once it is gone */
    uint64_t deadline_ns;
};

static void *run(void *argument)
{
    struct background *background = argument;
    pthread_mutex_lock(&background->lock);
    while (background->context) {
        struct context *context = background->context;
        if (background->deadline_ns == UINT64_MAX) {
            pthread_cond_wait(&background->changed, &background->lock);
        } else if (clock_now_ns() < background->deadline_ns) {
            thread_wait_until(&background->changed, &background->lock, background->deadline_ns);
        } else {
            background->deadline_ns = UINT64_MAX;
            if (!object_try_retain(context))
                continue;
            pthread_mutex_unlock(&background->lock);
            uint64_t next = batch_tend(context);
            object_release(context);
            pthread_mutex_lock(&background->lock);
            background->deadline_ns = MIN(background->deadline_ns, next);
        }
    }
    pthread_mutex_unlock(&background->lock);
    free(background);
    return NULL;
}

static int create(struct context *context)
{
    struct background *background = malloc(sizeof *background);
    if (!background)
        return -ENOMEM;
    *background = (struct background){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, context,
                                      UINT64_MAX};
    pthread_t thread;
    int result = thread_start(&thread, "eoffload-batch", run, background);
    if (result < 0) {
        free(background);
        return result;
    }
    pthread_detach(thread);
    context->background = background;
    return 0;
}

int background_start(struct context *context)
{
    if (context->background)
        return 0;
    pthread_mutex_lock(&context->lock);
    int result = context->background ? 0 : create(context);
    pthread_mutex_unlock(&context->lock);
    return result;
}

void background_call_by(struct context *context, uint64_t deadline_ns)
{
    if (background_start(context) < 0)
        return;
    struct background *background = context->background;
    pthread_mutex_lock(&background->lock);
    if (deadline_ns < background->deadline_ns) {
        background->deadline_ns = deadline_ns;
        pthread_cond_signal(&background->changed);
    }
    pthread_mutex_unlock(&background->lock);
}

void background_stop(struct context *context)
{
    struct background *background = context->background;
    if (!background)
        return;
    pthread_mutex_lock(&background->lock);
    background->context = NULL;
    pthread_cond_signal(&background->changed);
    pthread_mutex_unlock(&background->lock);
}
