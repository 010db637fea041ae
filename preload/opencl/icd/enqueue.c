#include "preload/opencl/icd/enqueue.h"

#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/icd/arguments.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/event.h"
#include "preload/opencl/icd/kernel.h"
#include "preload/opencl/icd/memory.h"
#include "preload/opencl/icd/queue.h"
#include "preload/opencl/icd/waiting.h"

static bool is_foreign(cl_command_queue queue, cl_mem memory)
{
    return icd_memory_shape(memory) && memory->handle.context != queue->handle.context;
}

/* Since OpenCL 2.1 these may be of no bytes. */
static bool is_empty_range(const struct command *command, cl_mem memory)
{
    const struct transfer *transfer = &command->transfer;
    return (command->type == CL_COMMAND_READ_BUFFER || command->type == CL_COMMAND_WRITE_BUFFER ||
            command->type == CL_COMMAND_FILL_BUFFER) &&
           transfer->region[0] == 0 && transfer->host &&
           MAX(transfer->from.origin[0], transfer->to.origin[0]) <= memory->engine.shape.size;
}

static cl_int check_transfer(cl_command_queue queue, struct command *command)
{
    cl_mem from = command->transfer.from.memory, to = command->transfer.to.memory;
    if (is_foreign(queue, from) || is_foreign(queue, to))
        return CL_INVALID_CONTEXT;
    cl_int status = validate_transfer(command, icd_memory_shape(from), icd_memory_shape(to),
                                      queue->device->alignment);
    if (status != CL_INVALID_VALUE || !is_empty_range(command, from ? from : to))
        return status;
    command->type = COMMAND_NOTHING;
    return CL_SUCCESS;
}

static bool has_zero(const size_t sizes[3])
{
    return !sizes[0] || !sizes[1] || !sizes[2];
}

/* Likewise a launch may be of no work-items. Drivers take a local size of 0 as a free choice. */
static cl_int check_launch(cl_command_queue queue, struct command *command, bool *is_tentative)
{
    struct launch *launch = &command->launch;
    if (command->absent & ABSENT_GLOBAL)
        launch->global[0] = 0;
    command->absent &= ~(unsigned)ABSENT_GLOBAL;
    if (has_zero(launch->local))
        command->absent |= ABSENT_LOCAL;
    cl_int status = kernel_check_launch(queue, command, is_tentative);
    if (status != CL_SUCCESS || !has_zero(launch->global))
        return status;
    command->type = COMMAND_NOTHING;
    return *is_tentative ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int check_migration(cl_command_queue queue, const struct migration *migration)
{
    if (validate_migration(migration) != CL_SUCCESS)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < migration->count; i++) {
        if (!icd_memory_shape(migration->objects[i]))
            return CL_INVALID_MEM_OBJECT;
        if (is_foreign(queue, migration->objects[i]))
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

/* May put the command into a plainer form. */
static cl_int check(cl_command_queue queue, struct command *command, bool *is_tentative)
{
    if (command_is_launch(command))
        return check_launch(queue, command, is_tentative);
    if (command_is_transfer(command))
        return check_transfer(queue, command);
    if (command->type == CL_COMMAND_MIGRATE_MEM_OBJECTS)
        return check_migration(queue, &command->migration);
    return CL_SUCCESS;
}

static cl_int create_job(cl_command_queue queue, const struct command *command, struct job **job)
{
    if (icd_context_is_lost(queue->handle.context))
        return ERROR_SERVER_LOST;
    if (command_is_launch(command))
        return arguments_create_launch(queue, command, job);
    if (command_is_transfer(command)) {
        cl_mem from = command->transfer.from.memory, to = command->transfer.to.memory;
        *job = job_create_transfer(&queue->engine, command, from ? &from->engine : NULL,
                                   to ? &to->engine : NULL);
    } else {
        *job = job_create(&queue->engine, command, 0, 0, NULL);
    }
    return *job ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* What the caller must do once the job is on its way. */
enum sequel {
    SEQUEL_NONE,
    SEQUEL_TAKE_DATA,
    SEQUEL_VERDICT,
    SEQUEL_WAIT
};

/* A blocking write need not wait for the server unless the program could tell that earlier commands
 * have not ended. */
static enum sequel find_sequel(const struct job *job, bool is_clear)
{
    if (job->is_tentative)
        return SEQUEL_VERDICT;
    if (!job->command.blocking)
        return SEQUEL_NONE;
    bool is_hidden = is_clear && !job->has_event && !job_is_visible(job) &&
                     !icd_queue_of(job)->handle.context->observable;
    return is_hidden ? SEQUEL_TAKE_DATA : SEQUEL_WAIT;
}

/* Takes over the job. `event` gets a reference wherever there is a sequel. */
static cl_int submit(struct job *job, cl_command_type type, struct wait_list waits,
                     enum sequel *sequel, cl_event *event)
{
    ICD_GUARD;
    cl_command_queue queue = icd_queue_of(job);
    bool is_clear = waiting_is_clear(queue, &job->command, waits);
    *sequel = find_sequel(job, is_clear);
    cl_int status = job->is_tentative && !is_clear ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
    if (!status && (job->has_event || *sequel) &&
        !(*event = icd_event_create(queue, type, job_is_profiled(job))))
        status = CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS)
        return waiting_submit(job, waits, *event);
    job_free(job);
    return status;
}

static cl_int follow(cl_command_queue queue, enum sequel sequel, cl_event event)
{
    batch_keep_pace(queue->engine.context);
    if (sequel == SEQUEL_NONE)
        return CL_SUCCESS;
    if (sequel == SEQUEL_TAKE_DATA)
        batch_release_writer(&queue->engine, 0);
    else if (sequel == SEQUEL_VERDICT)
        batch_place(queue->engine.context);
    ICD_GUARD;
    return sequel == SEQUEL_WAIT ? icd_event_wait(event) : MIN(event->status, CL_SUCCESS);
}

/* Only the server's driver can judge a tentative launch, and the caller waits to hear it. */
static cl_int enqueue(cl_command_queue queue, const struct command *command, cl_command_type type,
                      bool is_tentative, struct wait_list waits, cl_event *event_out)
{
    struct job *job;
    cl_int status = create_job(queue, command, &job);
    if (status != CL_SUCCESS)
        return status;
    job->has_event = event_out;
    job->is_tentative = is_tentative;

    enum sequel sequel;
    cl_event event = NULL;
    status = submit(job, type, waits, &sequel, &event);
    if (status == CL_SUCCESS)
        status = follow(queue, sequel, event);
    if (status == CL_SUCCESS && is_tentative)
        kernel_took_group(&command->launch);
    if (status == CL_SUCCESS && event_out)
        *event_out = event;
    else
        handle_drop(event);
    return status;
}

cl_int enqueue_valid(cl_command_queue queue, const struct command *command, cl_command_type type,
                     struct wait_list waits, cl_event *event)
{
    return enqueue(queue, command, type, false, waits, event);
}

static cl_int enqueue_command(cl_command_queue queue, const struct command *command,
                              struct wait_list waits, cl_event *event)
{
    if (!handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    struct command plain = *command;
    bool is_tentative = false;
    cl_int status = check(queue, &plain, &is_tentative);
    if (status == CL_SUCCESS)
        status = icd_event_check_list(queue->handle.context, waits);
    if (status == CL_SUCCESS)
        status = enqueue(queue, &plain, command->type, is_tentative, waits, event);
    if (command->blocking)
        callback_catch_up();
    return status;
}

/* ---- OpenCL 1.1 ---- */

static cl_int enqueue_marker(cl_command_queue queue, cl_event *event)
{
    if (!event && handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_VALUE;
    return enqueue_command(queue, &(struct command){.type = CL_COMMAND_MARKER},
                           (struct wait_list){0}, event);
}

static cl_int enqueue_barrier(cl_command_queue queue)
{
    return enqueue_command(queue, &(struct command){.type = CL_COMMAND_BARRIER},
                           (struct wait_list){0}, NULL);
}

static cl_int enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if ((count == 0 || !events) && handle_is(queue, HANDLE_QUEUE))
        return CL_INVALID_VALUE;
    cl_int status = enqueue_command(queue, &(struct command){.type = CL_COMMAND_BARRIER},
                                    (struct wait_list){count, events}, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

void enqueue_install(cl_icd_dispatch *table)
{
    command_capture(table, enqueue_command);
    table->clEnqueueMarker = enqueue_marker;
    table->clEnqueueBarrier = enqueue_barrier;
    table->clEnqueueWaitForEvents = enqueue_wait;
}
