#include "preload/opencl/place/local.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/arena.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/state/job.h"

#define MOST_DIMENSIONS 16

cl_icd_dispatch local_driver;

cl_uint local_count_references(const struct local *local)
{
    cl_uint count = 0;
    local_driver.clGetContextInfo(local->context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count,
                                  NULL);
    return count;
}

void local_hide_reference(struct local *local, cl_uint count_before)
{
    if (local_count_references(local) > count_before)
        local->hidden_references++;
}

cl_command_queue local_private_queue(struct local *local, cl_device_id device)
{
    for (size_t i = 0; i < local->private_queue_count; i++) {
        if (local->private_queues[i].device == device)
            return local->private_queues[i].handle;
    }
    if (ARRAY_RESERVE(local->private_queues, local->private_queue_capacity,
                      local->private_queue_count + 1) < 0)
        return NULL;
    cl_uint references = local_count_references(local);
    cl_command_queue handle =
        local_driver.clCreateCommandQueue(local->context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    if (handle) {
        local_hide_reference(local, references);
        local->private_queues[local->private_queue_count++] =
            (struct private_queue){device, handle};
    }
    return handle;
}

const struct kernel_fit *local_kernel_fit(struct kernel *kernel, cl_device_id device)
{
    if (kernel->fit.device == device)
        return &kernel->fit;

    const cl_icd_dispatch *driver = &local_driver;
    cl_kernel handle = kernel->object.handle;
    struct kernel_fit fit = {.device = device};
    struct launch_limits *limits = &fit.limits;
    size_t sizes[MOST_DIMENSIONS] = {0};
    if (driver->clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                                         sizeof limits->work_group_size, &limits->work_group_size,
                                         NULL) ||
        driver->clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                         sizeof limits->required_size, limits->required_size,
                                         NULL) ||
        driver->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL) ||
        driver->clGetDeviceInfo(device, CL_DEVICE_ADDRESS_BITS, sizeof limits->address_bits,
                                &limits->address_bits, NULL) ||
        driver->clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof fit.local_memory,
                                &fit.local_memory, NULL))
        return NULL;
    memcpy(limits->work_item_sizes, sizes, sizeof limits->work_item_sizes);
    fit.local_memory -= MIN(fit.local_memory, kernel->own_local_memory);
    kernel->fit = fit;
    return &kernel->fit;
}

cl_int local_load_argument(struct kernel *kernel, cl_uint index, const struct argument *argument)
{
    cl_kernel handle = kernel->object.handle;
    if (!argument->serial || argument->serial == kernel->slots[index].in_driver)
        return CL_SUCCESS;
    cl_int status =
        argument->is_svm && argument->value
            ? local_driver.clSetKernelArgSVMPointer(handle, index, *(void **)argument->value)
            : local_driver.clSetKernelArg(handle, index, argument->size, argument->value);
    if (status == CL_SUCCESS)
        kernel->slots[index].in_driver = argument->serial;
    return status;
}

cl_int local_load_arguments(struct kernel *kernel, const struct argument *arguments)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < kernel->argument_count && status == CL_SUCCESS; i++)
        status = local_load_argument(kernel, i, &arguments[i]);
    return status;
}

cl_int local_enqueue(const struct job *job, cl_command_queue queue, struct wait_list waits,
                     cl_event *event)
{
    if (!job->kernel)
        return command_enqueue(&local_driver, queue, &job->command, waits, event);
    pthread_mutex_lock(&job->kernel->lock);
    cl_int status = local_load_arguments(job->kernel, job->arguments);
    if (status == CL_SUCCESS)
        status = command_enqueue(&local_driver, queue, &job->command, waits, event);
    pthread_mutex_unlock(&job->kernel->lock);
    return status;
}

cl_int local_read_timer(struct timer *timer)
{
    cl_int status = CL_COMPLETE;
    cl_ulong start, end;
    local_driver.clGetEventInfo(timer->local, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                &status, NULL);
    if (status > CL_COMPLETE)
        return status;
    if (!local_driver.clGetEventProfilingInfo(timer->local, CL_PROFILING_COMMAND_START,
                                              sizeof start, &start, NULL) &&
        !local_driver.clGetEventProfilingInfo(timer->local, CL_PROFILING_COMMAND_END, sizeof end,
                                              &end, NULL) &&
        end >= start) {
        timer->started_ns = start;
        timer->ended_ns = end;
    }
    local_driver.clReleaseEvent(TAKE(timer->local));
    return status;
}

/* ---- As an executor ---- */

/* The program may have read the server's zeros along with its results, and they must not differ. */
static cl_int clear_blanks(struct executor *executor, struct memory *root)
{
    struct store *store = &CONTAINER_OF(executor, struct local, executor)->store;
    const struct range_set *blank = &root->coherence.blank;
    AUTO_FREE void *zeros =
        blank->count ? calloc(1, MAX(PIECE_LIMIT, root->shape.row_pitch)) : NULL;
    cl_int status = zeros || !blank->count ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < blank->count; i++) {
        for (struct range rest = blank->ranges[i], piece;
             !status && piece_next(root, &rest, &piece);)
            status = store->move(store, root, piece, zeros, FROM_HOST);
    }
    return status;
}

/* The jobs run in order, though they may be for several devices. */
static void switch_queue(struct local *local, cl_command_queue queue)
{
    cl_int status = local->replay_queue && local->replay_queue != queue
                        ? local_driver.clFinish(local->replay_queue)
                        : CL_SUCCESS;
    local->replay_queue = queue;
    local->replay_failure = local->replay_failure ? local->replay_failure : status;
}

static cl_int take_digest(struct local *local, struct job *read)
{
    AUTO_FREE void *bytes = malloc(box_bytes(&read->host));
    if (!bytes)
        return CL_OUT_OF_HOST_MEMORY;
    job_move_host_data(read, bytes);
    read->command.blocking = true;
    cl_int status = local_enqueue(read, local->replay_queue, (struct wait_list){0}, NULL);
    if (status == CL_SUCCESS)
        read->receipt.digest = XXH3_64bits(bytes, box_bytes(&read->host));
    return status;
}

static cl_int start(struct local *local, struct job *job)
{
    switch_queue(local, local_private_queue(local, job->device));
    if (!job->kernel && !command_is_transfer(&job->command))
        return CL_SUCCESS;
    if (!local->replay_queue)
        return CL_OUT_OF_RESOURCES;
    if (!job->queue && command_is_read(&job->command))
        return take_digest(local, job);
    job->command.blocking = false;
    cl_int status = local_enqueue(job, local->replay_queue, (struct wait_list){0}, NULL);
    if (status != CL_SUCCESS)
        log_warn("the local driver refused, with error %d, to redo the server's work", status);
    return status;
}

static cl_int submit(struct executor *executor, struct job *job)
{
    struct local *local = CONTAINER_OF(executor, struct local, executor);
    if (!job_is_profiled(job))
        return start(local, job);
    switch_queue(local, NULL);
    job->receipt.started_ns = clock_now_ns();
    cl_int status = start(local, job);
    switch_queue(local, NULL);
    job->receipt.ended_ns = clock_now_ns();
    return status;
}

static cl_int finish(struct executor *executor)
{
    struct local *local = CONTAINER_OF(executor, struct local, executor);
    switch_queue(local, NULL);
    return TAKE(local->replay_failure);
}

/* ---- Its life ---- */

static cl_int ask_device(const void *device, cl_device_info name, struct query query)
{
    return local_driver.clGetDeviceInfo((cl_device_id)device, name, query.room, query.value,
                                        query.size);
}

struct traits local_read_traits(cl_device_id device)
{
    return traits_read(ask_device, device);
}

static uint64_t hash_name(cl_device_id device)
{
    char name[1024] = {0};
    local_driver.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    return XXH3_64bits(name, strlen(name));
}

static void *find_suggester(cl_device_id device)
{
    cl_platform_id platform = NULL;
    local_driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return local_driver.clGetExtensionFunctionAddressForPlatform(
        platform, "clGetKernelSuggestedLocalWorkSizeKHR");
}

int local_open(struct local *local, cl_context context)
{
    size_t size = 0;
    local_driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size);
    AUTO_FREE cl_device_id *devices = calloc(1, size + sizeof *devices);
    if (!devices ||
        local_driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL) !=
            CL_SUCCESS ||
        !devices[0])
        return -ENOMEM;

    *local = (struct local){.executor = {clear_blanks, submit, finish, .answers_at_once = true},
                            .store = local_store(),
                            .context = context,
                            .device = devices[0],
                            .device_count = size / sizeof *devices,
                            .device_hash = hash_name(devices[0]),
                            .traits = local_read_traits(devices[0])};
    predefined_init(&local->predefines);
    local->suggest_group = local->traits.suggests_groups ? find_suggester(devices[0]) : NULL;
    return 0;
}

void local_close(struct local *local)
{
    arena_clear(&local->predefines.arena);
    pthread_mutex_destroy(&local->predefines.lock);
    for (size_t i = 0; i < local->private_queue_count; i++)
        local_driver.clReleaseCommandQueue(local->private_queues[i].handle);
    free(local->private_queues);
}
