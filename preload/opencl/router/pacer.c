#include "preload/opencl/router/pacer.h"

#include "common/clock.h"
#include "common/thread.h"
#include "preload/opencl/router/batch.h"

#include <errno.h>

/* Owned by its thread, which keeps the context only during a round and so never delays its end for
 * long. */
struct pacer {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct context *context; /* NULL once it is gone */
    uint64_t deadline_ns;
};

static void *run(void *argument)
{
    struct pacer *pacer = argument;
    pthread_mutex_lock(&pacer->lock);
    while (pacer->context) {
        struct context *context = pacer->context;
        if (pacer->deadline_ns == UINT64_MAX) {
            pthread_cond_wait(&pacer->changed, &pacer->lock);
        } else if (clock_now_ns() < pacer->deadline_ns) {
            thread_wait_until(&pacer->changed, &pacer->lock, pacer->deadline_ns);
        } else {
            pacer->deadline_ns = UINT64_MAX;
            if (!record_try_retain(context))
                continue;
            pthread_mutex_unlock(&pacer->lock);
            uint64_t next = batch_tend(context);
            record_release(context);
            pthread_mutex_lock(&pacer->lock);
            pacer->deadline_ns = MIN(pacer->deadline_ns, next);
        }
    }
    pthread_mutex_unlock(&pacer->lock);
    free(pacer);
    return NULL;
}

static int create(struct context *context)
{
    struct pacer *pacer = malloc(sizeof *pacer);
    if (!pacer)
        return -ENOMEM;
    *pacer =
        (struct pacer){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, context, UINT64_MAX};
    pthread_t thread;
    int result = thread_start(&thread, "eoffload-pace", run, pacer);
    if (result < 0) {
        free(pacer);
        return result;
    }
    pthread_detach(thread);
    context->pacer = pacer;
    return 0;
}

int pacer_start(struct context *context)
{
    if (context->pacer)
        return 0;
    pthread_mutex_lock(&context->lock);
    int result = context->pacer ? 0 : create(context);
    pthread_mutex_unlock(&context->lock);
    return result;
}

void pacer_call_by(struct context *context, uint64_t deadline_ns)
{
    if (pacer_start(context) < 0)
        return;
    struct pacer *pacer = context->pacer;
    pthread_mutex_lock(&pacer->lock);
    if (deadline_ns < pacer->deadline_ns) {
        pacer->deadline_ns = deadline_ns;
        pthread_cond_signal(&pacer->changed);
    }
    pthread_mutex_unlock(&pacer->lock);
}

void pacer_stop(struct context *context)
{
    struct pacer *pacer = context->pacer;
    if (!pacer)
        return;
    pthread_mutex_lock(&pacer->lock);
    pacer->context = NULL;
    pthread_cond_signal(&pacer->changed);
    pthread_mutex_unlock(&pacer->lock);
}
