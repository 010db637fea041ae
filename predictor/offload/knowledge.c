#include "predictor/offload/knowledge.h"

#include "common/array.h"

#include <math.h>
#include <string.h>

#define MINOR_SHARE (1.0 / 3)

/* Returns where the kernel is, or belongs. */
static size_t position_of(const struct knowledge *knowledge, uint64_t id)
{
    size_t low = 0, high = knowledge->kernel_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (knowledge->kernels[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct known_kernel *knowledge_find_kernel(const struct knowledge *knowledge, uint64_t id)
{
    size_t position = position_of(knowledge, id);
    if (position == knowledge->kernel_count || knowledge->kernels[position]->id != id)
        return NULL;
    return knowledge->kernels[position];
}

struct known_kernel *knowledge_kernel(struct knowledge *knowledge, uint64_t id)
{
    struct known_kernel *kernel = knowledge_find_kernel(knowledge, id);
    size_t count = knowledge->kernel_count;
    if (kernel || ARRAY_RESERVE(knowledge->kernels, knowledge->kernel_capacity, count + 1) < 0)
        return kernel;
    kernel = malloc(sizeof *kernel);
    if (!kernel)
        return NULL;
    *kernel = (struct known_kernel){.id = id, .habit = {.sent_share = 1, .received_share = 1}};
    size_t position = position_of(knowledge, id);
    struct known_kernel **slot = knowledge->kernels + position;
    memmove(slot + 1, slot, (count - position) * sizeof *slot);
    *slot = kernel;
    knowledge->kernel_count++;
    return kernel;
}

struct kernel_on_server *knowledge_find_kernel_on(const struct known_kernel *kernel,
                                                  uint64_t server)
{
    for (size_t i = 0; i < kernel->server_count; i++) {
        if (kernel->servers[i].server == server)
            return &kernel->servers[i];
    }
    return NULL;
}

struct kernel_on_server *knowledge_kernel_on(struct known_kernel *kernel, uint64_t server)
{
    struct kernel_on_server *there = knowledge_find_kernel_on(kernel, server);
    if (there ||
        ARRAY_RESERVE(kernel->servers, kernel->server_capacity, kernel->server_count + 1) < 0)
        return there;
    there = &kernel->servers[kernel->server_count++];
    *there = (struct kernel_on_server){.server = server, .warm_up = -1};
    return there;
}

struct known_server *knowledge_server(struct knowledge *knowledge, uint64_t id, double now)
{
    struct known_server *oldest = knowledge->servers;
    for (size_t i = 0; i < KNOWLEDGE_MOST_SERVERS; i++) {
        struct known_server *server = &knowledge->servers[i];
        if (server->id == id) {
            server->used = MAX(server->used, now);
            return server;
        }
        if (oldest->id != 0 && (server->id == 0 || server->used < oldest->used))
            oldest = server;
    }
    *oldest = (struct known_server){.id = id, .used = now};
    return oldest;
}

static size_t count_instances(const struct known_kernel *kernel)
{
    size_t count = kernel->local.count;
    for (size_t i = 0; i < kernel->server_count; i++)
        count += kernel->servers[i].timings.count;
    return count;
}

/* At the pace of its largest launch. */
static double seconds_of_last_run(const struct known_kernel *kernel)
{
    const struct instance *largest = NULL;
    for (size_t i = 0; i < kernel->local.count; i++) {
        const struct instance *instance = &kernel->local.instances[i];
        if (!largest ||
            instance->shape.axes[POINT_WORK_ITEMS] > largest->shape.axes[POINT_WORK_ITEMS])
            largest = instance;
    }
    if (!largest)
        return 0;
    double items = MAX(exp2f(largest->shape.axes[POINT_WORK_ITEMS]) - 1, 1);
    return largest->seconds * kernel->last_run.items / items;
}

void knowledge_review_last_run(struct knowledge *knowledge)
{
    double most = 0;
    for (size_t i = 0; i < knowledge->kernel_count; i++)
        most = MAX(most, seconds_of_last_run(knowledge->kernels[i]));
    knowledge->minor_seconds = MINOR_SHARE * most;
    for (size_t i = 0; i < knowledge->kernel_count; i++) {
        struct known_kernel *kernel = knowledge->kernels[i];
        kernel->was_minor =
            !kernel->worth_building && seconds_of_last_run(kernel) < knowledge->minor_seconds;
    }
}

bool knowledge_is_minor(const struct knowledge *knowledge, const struct known_kernel *kernel,
                        double seconds)
{
    return kernel->was_minor && kernel->local_seconds + seconds < knowledge->minor_seconds;
}

size_t knowledge_count_instances(const struct knowledge *knowledge)
{
    size_t count = 0;
    for (size_t i = 0; i < knowledge->kernel_count; i++)
        count += count_instances(knowledge->kernels[i]);
    return count;
}

static void free_kernel(struct known_kernel *kernel)
{
    timings_release(&kernel->local);
    for (size_t i = 0; i < kernel->server_count; i++)
        timings_release(&kernel->servers[i].timings);
    free(kernel->servers);
    free(kernel->name);
    free(kernel);
}

static int latest_first(const void *a, const void *b)
{
    const struct known_kernel *const *first = a, *const *second = b;
    return ((*first)->used < (*second)->used) - ((*first)->used > (*second)->used);
}

static int lowest_id_first(const void *a, const void *b)
{
    const struct known_kernel *const *first = a, *const *second = b;
    return ((*first)->id > (*second)->id) - ((*first)->id < (*second)->id);
}

void knowledge_trim(struct knowledge *knowledge)
{
    size_t instances = knowledge_count_instances(knowledge), count = knowledge->kernel_count;
    if (instances <= KNOWLEDGE_MOST_INSTANCES && count <= KNOWLEDGE_MOST_KERNELS)
        return;
    qsort(knowledge->kernels, count, sizeof *knowledge->kernels, latest_first);
    while (instances > KNOWLEDGE_MOST_INSTANCES || count > KNOWLEDGE_MOST_KERNELS) {
        instances -= count_instances(knowledge->kernels[--count]);
        free_kernel(knowledge->kernels[count]);
    }
    knowledge->kernel_count = count;
    qsort(knowledge->kernels, count, sizeof *knowledge->kernels, lowest_id_first);
}

void knowledge_release(struct knowledge *knowledge)
{
    for (size_t i = 0; i < knowledge->kernel_count; i++)
        free_kernel(knowledge->kernels[i]);
    free(knowledge->kernels);
    *knowledge = (struct knowledge){0};
}
