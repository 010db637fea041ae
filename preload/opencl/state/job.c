#include "preload/opencl/state/job.h"

#include <stdlib.h>
#include <string.h>

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* One allocation: the job, its uses, then the extra bytes. */
struct job *job_create(struct queue *queue, const struct command *command, size_t most_uses,
                       size_t extra, void **extra_out)
{
    size_t uses_size = padded(most_uses * sizeof(struct use));
    struct job *job = malloc(sizeof *job + uses_size + extra);
    if (!job)
        return NULL;
    *job = (struct job){.command = *command,
                        .size = sizeof *job + uses_size + extra,
                        .device = queue->device,
                        .server_device = queue->server_device,
                        .uses = (struct use *)(job + 1),
                        .queue = object_retain(queue)};
    list_init(&job->link);
    if (extra_out)
        *extra_out = (char *)job->uses + uses_size;
    return job;
}

struct use *job_add_use(struct job *job, struct memory *memory, bool writes)
{
    memory->root->readers++;
    struct use *use = &job->uses[job->use_count++];
    *use = (struct use){
        .memory = object_retain(memory), .range = memory_range(memory), .writes = writes};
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

struct job *job_create_transfer(struct queue *queue, const struct command *given,
                                struct memory *source, struct memory *target)
{
    void *pattern;
    struct job *job =
        job_create(queue, given, 2, command_is_fill(given) ? COMMAND_LARGEST_PATTERN : 0, &pattern);
    if (!job)
        return NULL;

    struct command *command = &job->command;
    struct transfer *transfer = &command->transfer;
    const struct shape *from = source ? &source->shape : NULL, *to = target ? &target->shape : NULL;
    if (source)
        narrow_use(job_add_use(job, source, false),
                   command_box(command, &transfer->from, from, to));
    if (target)
        narrow_use(job_add_use(job, target, true), command_box(command, &transfer->to, from, to));
    if (job_moves_host_data(job))
        job->host = command_box(command, source ? &transfer->to : &transfer->from, from, to);
    if (to && command_is_fill(command))
        transfer->host = memcpy(pattern, transfer->host, command_pattern_size(command, to));
    return job;
}

struct job *job_create_launch(struct queue *queue, const struct command *command,
                              struct kernel *kernel)
{
    size_t count = kernel->argument_count, extra = padded(count * sizeof(struct argument));
    size_t values_at = extra;
    for (size_t i = 0; i < count; i++)
        extra += kernel->slots[i].argument.value ? padded(kernel->slots[i].argument.size) : 0;
    void *space;
    struct job *job = job_create(queue, command, count, extra, &space);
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
    job->kernel = object_retain(kernel);

    return job;
}

void job_bind_argument(struct job *job, cl_uint index, struct object *object)
{
    job->arguments[index].object = object_retain(object);
    if (object->class->kind != OBJECT_MEMORY)
        return;
    struct memory *memory = (struct memory *)object;
    struct use *use = job_add_use(job, memory, !(memory->shape.flags & CL_MEM_READ_ONLY));
    use->argument = index;
    if (!use->writes && !shape_is_image(&memory->shape))
        use_as_input(use);
}

bool job_is_visible(const struct job *job)
{
    bool visible = command_is_read(&job->command) || (job->kernel && job->kernel->may_print);
    for (size_t i = 0; i < job->use_count; i++)
        visible |= memory_is_lent(job->uses[i].memory->root);
    return visible;
}

void job_set_placed(struct job *job)
{
    for (size_t i = 0; !job->placed && i < job->use_count; i++)
        job->uses[i].memory->root->readers--;
    job->placed = true;
}

void job_free(struct job *job)
{
    job_set_placed(job);
    object_release(job->queue);
    for (cl_uint i = 0; job->kernel && i < job->kernel->argument_count; i++)
        object_release(job->arguments[i].object);
    for (size_t i = 0; i < job->use_count; i++)
        object_release(job->uses[i].memory);
    object_release(job->kernel);

    free(job->result);
    free(job);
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
