#include "preload/opencl/engine/objects.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/list.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/mappings.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/source/habits.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/kernel.h"
#include "preload/opencl/state/memory.h"
#include "preload/opencl/state/queue.h"
#include "preload/opencl/state/sampler.h"

void memory_init(struct memory *memory, struct context *context, struct memory *parent,
                 bool has_contents)
{
    memory->context = object_retain(context);
    memory->parent = object_retain(parent);
    memory->root = parent ? parent->root : memory;
    memory->root->readers++;
    list_init(&memory->mappings);
    coherence_init(&memory->coherence, has_contents);
}

struct context *memory_finish(struct memory *memory)
{
    remote_drop(&memory->context->servers, &memory->remote);
    coherence_free(&memory->coherence);
    host_store_discard(memory);
    mappings_forget(memory);
    object_release(memory->parent);
    return memory->context;
}

struct context *sampler_finish(struct sampler *sampler)
{
    remote_drop(&sampler->context->servers, &sampler->remote);
    return sampler->context;
}

struct kernel *kernel_allocate(struct context *context, struct build *build, const char *name,
                               cl_uint argument_count)
{
    uint64_t origin = build && build->recipe ? build->recipe->id : 0;
    struct history *history =
        history_find(context->local ? origin ^ context->local->device_hash : 0, name);
    struct kernel *kernel =
        history ? calloc(1, sizeof *kernel + argument_count * sizeof *kernel->slots) : NULL;
    if (!kernel) {
        build_release(build);
        return NULL;
    }
    kernel->context = object_retain(context);
    kernel->build = build;
    kernel->history = history;
    kernel->habits = build && build->habits ? habits_of(build->habits, name) : 0;
    kernel->may_print = build && build->may_print;
    kernel->argument_count = argument_count;
    pthread_mutex_init(&kernel->lock, NULL);
    return kernel;
}

struct context *kernel_finish(struct kernel *kernel)
{
    remote_drop(&kernel->context->servers, &kernel->remote);
    build_release(kernel->build);
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->slots[i].argument.value);
    pthread_mutex_destroy(&kernel->lock);
    return kernel->context;
}

void queue_init(struct queue *queue, struct context *context)
{
    queue->context = object_retain(context);
    pthread_mutex_lock(&context->lock);
    queue->bit = UINT64_C(1) << context->queues.made++ % 64;
    list_append(&context->queues.all, &queue->link);
    pthread_mutex_unlock(&context->lock);
}

struct context *queue_finish(struct queue *queue)
{
    local_queues_remove(queue);
    free(queue->properties);
    return queue->context;
}
