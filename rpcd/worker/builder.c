#include "rpcd/worker/builder.h"

#include "common/clock.h"
#include "common/thread.h"
#include "rpcd/worker/compile.h"

#include <errno.h>

#define MOST_WAITING 8
#define LOOK_FOR_CLIENT_NS (100 * NS_PER_MS)

/* Compilers recurse deeply. */
#define STACK_SIZE (64 * MIB)

void builder_init(struct builder *builder, struct peer *peer)
{
    builder->peer = peer;
    pthread_mutex_init(&builder->lock, NULL);
    pthread_cond_init(&builder->changed, NULL);
    list_init(&builder->waiting);
}

void builder_answer(struct builder *builder, uint64_t sequence, Wire__Built *built)
{
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = sequence;
    reply.kind_case = WIRE__REPLY__KIND_BUILT;
    reply.built = built;
    if (peer_send(builder->peer, &reply) != -EMSGSIZE)
        return;
    Wire__Built refusal = WIRE__BUILT__INIT;
    refusal.code = CL_OUT_OF_RESOURCES;
    refusal.message = "the build's log and kernels are too large to send";
    reply.built = &refusal;
    peer_send(builder->peer, &reply);
}

/* With the lock held, which it lets go of meanwhile. */
static void run_next(struct builder *builder)
{
    struct build *build = CONTAINER_OF(builder->waiting.next, struct build, node);
    list_remove(&build->node);
    pthread_mutex_unlock(&builder->lock);
    build_run(build);
    builder_answer(builder, build->sequence, build->program->built);
    build_free(build);
    pthread_mutex_lock(&builder->lock);
    builder->finished++;
    pthread_cond_broadcast(&builder->changed);
}

static void *keep_building(void *argument)
{
    struct builder *builder = argument;
    pthread_mutex_lock(&builder->lock);
    while (!builder->stopping || !list_empty(&builder->waiting)) {
        if (list_empty(&builder->waiting))
            pthread_cond_wait(&builder->changed, &builder->lock);
        else
            run_next(builder);
    }
    pthread_mutex_unlock(&builder->lock);
    return NULL;
}

/* Not thread_start: a crash in the compiler is to reach the worker's signal handler. */
static bool start_thread(struct builder *builder)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(&builder->thread, &attributes, keep_building, builder) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

uint64_t builder_submit(struct builder *builder, struct build *build)
{
    if (!builder->has_thread)
        builder->has_thread = start_thread(builder);
    if (builder->submitted >= MOST_WAITING)
        builder_await(builder, builder->submitted + 1 - MOST_WAITING);
    pthread_mutex_lock(&builder->lock);
    list_append(&builder->waiting, &build->node);
    uint64_t ticket = ++builder->submitted;
    pthread_cond_broadcast(&builder->changed);
    if (!builder->has_thread)
        run_next(builder);
    pthread_mutex_unlock(&builder->lock);
    return ticket;
}

bool builder_await(struct builder *builder, uint64_t ticket)
{
    pthread_mutex_lock(&builder->lock);
    while (builder->finished < ticket && !builder->peer->error)
        thread_wait_until(&builder->changed, &builder->lock, clock_now_ns() + LOOK_FOR_CLIENT_NS);
    pthread_mutex_unlock(&builder->lock);
    return builder->finished >= ticket;
}

void builder_destroy(struct builder *builder)
{
    pthread_mutex_lock(&builder->lock);
    builder->stopping = true;
    pthread_cond_broadcast(&builder->changed);
    pthread_mutex_unlock(&builder->lock);
    if (builder->has_thread)
        pthread_join(builder->thread, NULL);
}
