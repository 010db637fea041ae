#include "preload/opencl/router/job.h"

#include "preload/opencl/router/device_clock.h"
#include "preload/opencl/router/eligibility.h"
#include "preload/opencl/router/sampler.h"

#include <errno.h>

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* One allocation: the job, its uses, then `extra` bytes. */
static struct job *allocate(struct queue *queue, const struct command *command, size_t most_uses,
                            size_t extra, void **extra_out)
{
    size_t uses_size = padded(most_uses * sizeof(struct use));
    struct job *job = malloc(sizeof *job + uses_size + extra);
    if (!job)
        return NULL;
    *job = (struct job){.command = *command,
                        .size = sizeof *job + uses_size + extra,
                        .device = queue->device,
                        .failures_known = queue->context->failures_told,
                        .uses = (struct use *)(job + 1),
                        .queue = record_retain(queue)};
    list_init(&job->link);
    *extra_out = (char *)job->uses + uses_size;
    return job;
}

/* Takes over `memory`, and assumes the worst of the use. Returns NULL for none of this context's.
 */
static struct use *add_use(struct job *job, struct memory *memory, bool writes)
{
    if (memory && memory->context != job->queue->context) {
        if (!job->stranger)
            job->stranger = record_retain(memory->context);
        record_release(TAKE(memory));
    }
    if (!memory)
        return NULL;
    memory->root->readers++;
    struct use *use = &job->uses[job->use_count++];
    *use = (struct use){.memory = memory, .range = memory_range(memory), .writes = writes};
    return use;
}

static void narrow_use(struct use *use, struct box box)
{
    const struct memory *memory = use->memory;
    if (shape_is_image(&memory->root->shape)) {
        use->exact = box_bytes(&box) == memory->shape.size;
        return;
    }
    use->range.start = memory->shape.offset + box.offset;
    use->range.end = use->range.start + box_span(&box);
    use->exact = box_bytes(&box) == box_span(&box);
}

static struct job *create_transfer(struct queue *queue, const struct command *given)
{
    void *pattern;
    struct job *job =
        allocate(queue, given, 2, command_is_fill(given) ? COMMAND_LARGEST_PATTERN : 0, &pattern);
    if (!job)
        return NULL;
    struct command *command = &job->command;
    struct transfer *transfer = &command->transfer;
    struct use *source = add_use(job, memory_find(transfer->from.memory), false);
    struct use *target = add_use(job, memory_find(transfer->to.memory), true);
    const struct shape *from = source ? &source->memory->shape : NULL;
    const struct shape *to = target ? &target->memory->shape : NULL;
    if (validate_transfer(command, from, to, queue->alignment) != CL_SUCCESS) {
        job->obstacle = REASON_UNUSUAL;
        return job;
    }
    if (source)
        narrow_use(source, command_box(command, &transfer->from, from, to));
    if (target)
        narrow_use(target, command_box(command, &transfer->to, from, to));
    if (job_moves_host_data(job))
        job->host = command_box(command, source ? &transfer->to : &transfer->from, from, to);
    if (to && command_is_fill(command))
        transfer->host = memcpy(pattern, transfer->host, command_pattern_size(command, to));
    return job;
}

static struct job *create_migration(struct queue *queue, const struct command *command)
{
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    const struct migration *migration = &command->migration;
    size_t count = migration->objects ? migration->count : 0;
    void *handles;
    struct job *job = allocate(queue, command, count, count * sizeof(cl_mem), &handles);
    if (!job)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        struct use *use = add_use(job, memory_find(migration->objects[i]), false);
        if (use)
            use->range.end = use->range.start;
    }
    if (count == 0 || job->use_count < count || migration->flags & ~known)
        job->obstacle = REASON_UNUSUAL;
    else
        job->command.migration.objects =
            memcpy(handles, migration->objects, count * sizeof(cl_mem));
    return job;
}

/* Needs the kernel's lock. */
static struct job *snapshot(struct queue *queue, const struct command *command,
                            struct kernel *kernel)
{
    size_t count = kernel->argument_count, extra = padded(count * sizeof(struct argument));
    size_t values_at = extra;
    for (size_t i = 0; i < count; i++)
        extra += kernel->slots[i].argument.value ? padded(kernel->slots[i].argument.size) : 0;
    void *space;
    struct job *job = allocate(queue, command, count, extra, &space);
    if (!job)
        return NULL;
    job->arguments = space;
    char *value = (char *)space + values_at;
    for (size_t i = 0; i < count; i++) {
        struct argument *argument = &job->arguments[i];
        *argument = kernel->slots[i].argument;
        if (argument->value) {
            argument->value = memcpy(value, argument->value, argument->size);
            value += padded(argument->size);
        }
    }
    job->kernel = record_retain(kernel);
    job->obstacle = eligibility_of_launch(job, kernel_fit(kernel, queue->device));
    return job;
}

static void resolve_argument(struct job *job, cl_uint index)
{
    struct argument *argument = &job->arguments[index];
    if (!argument->value || argument->is_svm || argument->size != sizeof(void *))
        return;
    AUTO_RELEASE struct record *record = record_find(NULL, *(void **)argument->value);
    if (record && record->class == &memory_class) {
        struct memory *memory = (struct memory *)record;
        struct use *use =
            add_use(job, record_retain(memory), !(memory->shape.flags & CL_MEM_READ_ONLY));
        if (!use)
            return;
        use->argument = index;
        if (!use->writes && !shape_is_image(&memory->shape))
            use_as_input(use);
        argument->record = TAKE(record);
    } else if (record && record->class == &sampler_class &&
               ((struct sampler *)record)->context == job->queue->context) {
        argument->record = TAKE(record);
    }
}

static struct job *create_launch(struct queue *queue, const struct command *command)
{
    AUTO_RELEASE struct kernel *kernel = record_find(&kernel_class, command->launch.kernel);
    if (!kernel) {
        struct job *job = allocate(queue, command, 0, 0, &(void *){NULL});
        if (job)
            job->obstacle = REASON_UNUSUAL;
        return job;
    }
    pthread_mutex_lock(&kernel->lock);
    struct job *job = snapshot(queue, command, kernel);
    pthread_mutex_unlock(&kernel->lock);
    for (cl_uint i = 0; job && i < kernel->argument_count; i++)
        resolve_argument(job, i);
    return job;
}

bool job_is_visible(const struct job *job)
{
    bool visible = command_is_read(&job->command) || (job->kernel && job->kernel->build->may_print);
    for (size_t i = 0; i < job->use_count; i++)
        visible |= memory_is_lent(job->uses[i].memory->root);
    return visible;
}

struct job *job_create(struct queue *queue, const struct command *command)
{
    struct job *job;
    if (command_is_launch(command))
        job = create_launch(queue, command);
    else if (command_is_transfer(command))
        job = create_transfer(queue, command);
    else if (command->type == CL_COMMAND_MIGRATE_MEM_OBJECTS)
        job = create_migration(queue, command);
    else
        job = allocate(queue, command, 0, 0, &(void *){NULL});
    if (job && !job->obstacle)
        job->obstacle = eligibility_of_memory(job);
    return job;
}

int job_keep(struct job *job, struct wait_list waits, cl_event *event)
{
    if (waits.count && !(job->waits = calloc(waits.count, sizeof *job->waits)))
        return -ENOMEM;
    for (; job->wait_count < waits.count; job->wait_count++) {
        job->waits[job->wait_count] = waits.events[job->wait_count];
        event_keep(waits.events[job->wait_count]);
    }
    if (event && !(job->event = event_for_command(job->queue, job->command.type)))
        return -ENOMEM;
    if (event)
        *event = (cl_event)job->event;
    return 0;
}

void job_set_placed(struct job *job)
{
    for (size_t i = 0; !job->placed && i < job->use_count; i++)
        job->uses[i].memory->root->readers--;
    job->placed = true;
}

static void retire(struct job *job)
{
    if (!job->queue)
        return;
    job_set_placed(job);
    if (job->visible) {
        struct context *context = job->queue->context;
        pthread_mutex_lock(&context->lock);
        context->visible_jobs--;
        pthread_mutex_unlock(&context->lock);
    }
    if (job->remote_event)
        remote_driver()->clReleaseEvent(TAKE(job->remote_event));
    while (job->wait_count > 0)
        event_let_go(job->waits[--job->wait_count]);
    free(TAKE(job->waits));
    event_release(TAKE(job->event));
    record_release(TAKE(job->queue));
}

void job_complete(struct job *job, cl_int status)
{
    if (job->event) {
        const uint64_t ours[] = {job->event->queued_ns, job->sent_ns, job->ran.started_ns,
                                 job->ran.ended_ns};
        cl_ulong times[EVENT_TIMES] = {0};
        if (job->queue->profiling && status == CL_COMPLETE)
            device_clock_convert(job->queue->context, ours, times);
        event_complete(job->event, status, times);
    }
    retire(job);
}

void job_free(struct job *job)
{
    retire(job);
    for (cl_uint i = 0; job->kernel && i < job->kernel->argument_count; i++)
        record_release(job->arguments[i].record);
    for (size_t i = 0; i < job->use_count; i++)
        record_release(job->uses[i].memory);
    record_release(job->kernel);
    record_release(job->stranger);
    free(job->result);
    free(job);
}

cl_int job_enqueue_local(const struct job *job, cl_command_queue queue, struct wait_list waits,
                         cl_event *event)
{
    if (!job->kernel)
        return command_enqueue(&router.local, queue, &job->command, waits, event);
    pthread_mutex_lock(&job->kernel->lock);
    cl_int status = kernel_load_arguments(job->kernel, job->arguments);
    if (status == CL_SUCCESS)
        status = command_enqueue(&router.local, queue, &job->command, waits, event);
    pthread_mutex_unlock(&job->kernel->lock);
    return status;
}

struct range job_host_range(const struct job *job)
{
    size_t start = (uintptr_t)job->command.transfer.host + job->host.offset;
    return (struct range){start, start + box_span(&job->host)};
}

static const char *host_row(const struct job *job, size_t index)
{
    const struct box *box = &job->host;
    return (const char *)job->command.transfer.host + box->offset +
           index / box->rows * box->slice_pitch + index % box->rows * box->row_pitch;
}

void job_move_host_data(struct job *job, void *bytes)
{
    struct box *box = &job->host;
    struct transfer *transfer = &job->command.transfer;
    bool is_write = command_is_write(&job->command);
    for (size_t row = 0; is_write && row < box->rows * box->slices; row++)
        memcpy((char *)bytes + row * box->width, host_row(job, row), box->width);
    *(is_write ? &transfer->from : &transfer->to) = (struct place){0};
    transfer->host = bytes;
    *box = (struct box){0, box->width, box->rows, box->slices, box->width, box->width * box->rows};
}
