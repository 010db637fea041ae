#include "preload/opencl/layer/call.h"

#include <pthread.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/engine/blame.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/layer/program.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/job.h"
#include "preload/opencl/state/sampler.h"

/* Returns a new reference, or NULL for none of this context's. */
static struct memory *find_memory(struct call *call, const struct queue *queue, cl_mem handle)
{
    struct memory *memory = memory_find(handle);
    if (memory && memory->context != queue->context) {
        if (!call->stranger)
            call->stranger = object_retain(memory->context);
        object_release(TAKE(memory));
    }
    return memory;
}

static void describe_transfer(struct call *call, struct queue *queue, const struct command *command)
{
    AUTO_RELEASE struct memory *from = find_memory(call, queue, command->transfer.from.memory);
    AUTO_RELEASE struct memory *to = find_memory(call, queue, command->transfer.to.memory);
    if (validate_transfer(command, from ? &from->shape : NULL, to ? &to->shape : NULL,
                          queue->alignment) == CL_SUCCESS) {
        call->job = job_create_transfer(queue, command, from, to);
        return;
    }
    call->obstacle = REASON_UNUSUAL;
    call->job = job_create(queue, command, 2, 0, NULL);
    if (call->job && from)
        job_add_use(call->job, from, false);
    if (call->job && to)
        job_add_use(call->job, to, true);
}

static void describe_migration(struct call *call, struct queue *queue,
                               const struct command *command)
{
    const struct migration *migration = &command->migration;
    size_t count = migration->objects ? migration->count : 0;
    void *handles;
    struct job *job = call->job =
        job_create(queue, command, count, count * sizeof(cl_mem), &handles);
    if (!job)
        return;
    for (size_t i = 0; i < count; i++) {
        AUTO_RELEASE struct memory *memory = find_memory(call, queue, migration->objects[i]);
        if (memory)
            job_add_use(job, memory, false)->range = (struct range){0};
    }
    if (!migration->objects || job->use_count < count ||
        validate_migration(migration) != CL_SUCCESS)
        call->obstacle = REASON_UNUSUAL;
    else
        job->command.migration.objects =
            memcpy(handles, migration->objects, count * sizeof(cl_mem));
}

static bool is_plain_launch(const struct job *job, const struct kernel_fit *fit)
{
    if (!fit || job->kernel->context != job->queue->context ||
        validate_launch(&job->command, &fit->limits) != CL_SUCCESS)
        return false;

    /* Drivers disagree about empty launches. */
    const size_t *global = job->command.launch.global;
    if (job->command.type == CL_COMMAND_NDRANGE_KERNEL && (!global[0] || !global[1] || !global[2]))
        return false;

    cl_ulong room = fit->local_memory;
    for (cl_uint i = 0; i < job->kernel->argument_count; i++) {
        const struct argument *argument = &job->arguments[i];
        if (!argument->serial || (!argument->value && argument->size > room))
            return false;
        room -= argument->value ? 0 : argument->size;
    }
    return true;
}

/* Needs the kernel's lock. */
static enum reason launch_obstacle(const struct job *job)
{
    struct kernel *kernel = job->kernel;
    bool uses_svm = kernel->uses_svm;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        uses_svm |= job->arguments[i].is_svm;
    if (uses_svm)
        return REASON_SVM;
    if (kernel->habits & HABIT_ADDRESSES)
        return REASON_ADDRESSES;
    if (!kernel->build)
        return kernel->program->obstacle ? kernel->program->obstacle : REASON_UNKNOWN_BINARY;
    if (kernel->build->obstacle)
        return kernel->build->obstacle;
    if (job->queue->is_unlike)
        return REASON_COMPILER;
    return is_plain_launch(job, local_kernel_fit(kernel, job->device)) ? blame_ban(kernel->history)
                                                                       : REASON_UNUSUAL;
}

static void bind_argument(struct call *call, cl_uint index)
{
    struct job *job = call->job;
    const struct argument *argument = &job->arguments[index];
    if (!argument->value || argument->is_svm || argument->size != sizeof(void *))
        return;
    void *handle = *(void **)argument->value;
    AUTO_RELEASE struct memory *memory = find_memory(call, job->queue, handle);
    AUTO_RELEASE struct sampler *sampler = memory ? NULL : object_find(&sampler_class, handle);
    if (memory)
        job_bind_argument(job, index, &memory->object);
    else if (sampler && sampler->context == job->queue->context)
        job_bind_argument(job, index, &sampler->object);
}

static void describe_launch(struct call *call, struct queue *queue, const struct command *command)
{
    AUTO_RELEASE struct kernel *kernel = object_find(&kernel_class, command->launch.kernel);
    if (!kernel) {
        *call = (struct call){job_create(queue, command, 0, 0, NULL), .obstacle = REASON_UNUSUAL};
        return;
    }
    pthread_mutex_lock(&kernel->lock);
    if ((call->job = job_create_launch(queue, command, kernel)))
        call->obstacle = launch_obstacle(call->job);
    pthread_mutex_unlock(&kernel->lock);
    for (cl_uint i = 0; call->job && i < kernel->argument_count; i++)
        bind_argument(call, i);
}

/* The server would get two separate copies of what is one memory here. */
static bool is_aliased(const struct job *job, const struct memory *root)
{
    if (job_moves_host_data(job) && range_overlaps(root->host, job_host_range(job)))
        return true;
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *other = job->uses[i].memory->root;
        if (other != root && job->uses[i].writes && range_overlaps(root->host, other->host))
            return true;
    }
    return false;
}

static enum reason memory_obstacle(const struct job *job)
{
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *root = job->uses[i].memory->root;
        if (root->local_only)
            return REASON_MEMORY_KIND;
        if (root->maps > 0)
            return REASON_MAPPED;
        if (memory_is_lent(root) && is_aliased(job, root))
            return REASON_ALIASED;
    }
    return REASON_NONE;
}

struct call call_describe(struct queue *queue, const struct command *command)
{
    struct call call = {0};
    if (command_is_launch(command))
        describe_launch(&call, queue, command);
    else if (command_is_transfer(command))
        describe_transfer(&call, queue, command);
    else if (command->type == CL_COMMAND_MIGRATE_MEM_OBJECTS)
        describe_migration(&call, queue, command);
    else
        call.job = job_create(queue, command, 0, 0, NULL);
    if (call.job && !call.obstacle)
        call.obstacle = call.stranger ? REASON_UNUSUAL : memory_obstacle(call.job);
    return call;
}

void call_free(struct call *call)
{
    if (call->job)
        job_free(call->job);
    object_release(call->stranger);
}
