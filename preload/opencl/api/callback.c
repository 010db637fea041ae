#include "preload/opencl/api/callback.h"

#include "common/clock.h"
#include "common/thread.h"

#include <stdatomic.h>

#define PATIENCE_NS (500 * NS_PER_MS)

#define RUNNER_INITIALIZER                                                           \
    {                                                                                \
        .lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER,       \
        .ran = PTHREAD_COND_INITIALIZER, .waiting = LIST_INITIALIZER(runner.waiting) \
    }

static struct runner {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    pthread_cond_t ran;
    struct list waiting;
    bool started;
    pthread_t thread;
    atomic_ulong post_count;
    atomic_ulong run_count;
    bool stuck; /* somebody has given up waiting for the callback that is running */
} runner = RUNNER_INITIALIZER;

static void *run_callbacks(UNUSED void *argument)
{
    pthread_mutex_lock(&runner.lock);
    for (;;) {
        while (list_empty(&runner.waiting))
            pthread_cond_wait(&runner.posted, &runner.lock);
        struct callback *callback = CONTAINER_OF(runner.waiting.next, struct callback, link);
        list_remove(&callback->link);
        pthread_mutex_unlock(&runner.lock);
        callback->run(callback);
        pthread_mutex_lock(&runner.lock);
        runner.run_count++;
        runner.stuck = false;
        pthread_cond_broadcast(&runner.ran);
    }
    return NULL;
}

int callback_start(void)
{
    pthread_mutex_lock(&runner.lock);
    int result =
        runner.started ? 0 : thread_start(&runner.thread, "eoffload-notify", run_callbacks, NULL);
    runner.started = result == 0;
    pthread_mutex_unlock(&runner.lock);
    return result;
}

void callback_post(struct callback *callback)
{
    pthread_mutex_lock(&runner.lock);
    list_append(&runner.waiting, &callback->link);
    runner.post_count++;
    pthread_cond_signal(&runner.posted);
    pthread_mutex_unlock(&runner.lock);
}

static _Thread_local struct list *due_here;

void callback_post_destructor(struct callback *callback)
{
    if (due_here)
        list_append(due_here, &callback->link);
    else
        callback_post(callback);
}

struct list *callback_begin_release(struct list *due)
{
    struct list *outer = due_here;
    list_init(due_here = due);
    return outer;
}

void callback_end_release(struct list *outer)
{
    struct list *due = due_here;
    due_here = outer;
    list_for_each (struct callback, callback, due, link)
        callback->run(callback);
}

void callback_catch_up(void)
{
    unsigned long goal = runner.post_count;
    if (runner.run_count >= goal || pthread_equal(pthread_self(), runner.thread))
        return;
    pthread_mutex_lock(&runner.lock);
    while (runner.run_count < goal && !runner.stuck) {
        unsigned long seen = runner.run_count;
        if (!thread_wait_until(&runner.ran, &runner.lock, clock_now_ns() + PATIENCE_NS))
            runner.stuck = runner.run_count == seen;
    }
    pthread_mutex_unlock(&runner.lock);
}

void callback_after_fork(void)
{
    runner = (struct runner)RUNNER_INITIALIZER;
}
