#include "preload/opencl/remote/callbacks.h"

#include "common/clock.h"
#include "common/thread.h"
#include "preload/opencl/remote/session.h"

#define PATIENCE_NS (50 * NS_PER_MS)

static struct runner {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool started;
    atomic_bool busy;
    struct list posted;
} runner = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER,
            .posted = LIST_INITIALIZER(runner.posted)};

void callbacks_run(struct list *callbacks)
{
    list_for_each (struct callback, callback, callbacks, link) {
        if (callback->destructor) {
            callback->destructor(callback->handle, callback->data);
        } else {
            struct object *event = callback->handle;
            callback->notify(callback->handle, callback->status, callback->data);
            SESSION_GUARD(event->session);
            object_drop(event);
        }
        free(callback);
    }
    list_init(callbacks);
}

static void *run(UNUSED void *argument)
{
    for (;;) {
        struct list batch = LIST_INITIALIZER(batch);
        pthread_mutex_lock(&runner.lock);
        while (list_empty(&runner.posted)) {
            runner.busy = false;
            pthread_cond_broadcast(&runner.changed);
            pthread_cond_wait(&runner.changed, &runner.lock);
        }
        list_splice(&batch, &runner.posted);
        pthread_mutex_unlock(&runner.lock);
        callbacks_run(&batch);
    }
    return NULL;
}

struct callback *callback_create(void *handle, void *data)
{
    pthread_mutex_lock(&runner.lock);
    if (!runner.started)
        runner.started = thread_start(&runner.thread, "eoffload-notify", run, NULL) == 0;
    bool started = runner.started;
    pthread_mutex_unlock(&runner.lock);

    struct callback *callback = started ? malloc(sizeof *callback) : NULL;
    if (callback)
        *callback = (struct callback){.handle = handle, .data = data};
    return callback;
}

void callbacks_post(struct list *callbacks)
{
    if (list_empty(callbacks))
        return;
    pthread_mutex_lock(&runner.lock);
    list_splice(&runner.posted, callbacks);
    runner.busy = runner.started;
    pthread_cond_broadcast(&runner.changed);
    pthread_mutex_unlock(&runner.lock);
}

void callbacks_await(void)
{
    if (!runner.busy)
        return;
    uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    pthread_mutex_lock(&runner.lock);
    while (runner.busy && !pthread_equal(runner.thread, pthread_self()) &&
           thread_wait_until(&runner.changed, &runner.lock, deadline_ns))
        ;
    pthread_mutex_unlock(&runner.lock);
}

void callbacks_forget(void)
{
    pthread_mutex_init(&runner.lock, NULL);
    pthread_cond_init(&runner.changed, NULL);
    runner.started = false;
    runner.busy = false;
    list_init(&runner.posted);
}
