#include "preload/opencl/layer/local_calls.h"

#include "preload/opencl/engine/direct.h"
#include "preload/opencl/engine/failure.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/job.h"

typedef void CL_CALLBACK svm_free_callback(cl_command_queue, cl_uint, void **, void *);

static void add_use(struct job *job, cl_mem handle, struct touched touched)
{
    AUTO_RELEASE struct memory *memory = memory_find(handle);
    if (!memory || memory->context != job->queue->context)
        return;
    struct use *use = job_add_use(job, memory, touched.writes);
    const struct range *part = touched.part;
    if (part && !shape_is_image(&memory->shape) && part->start <= part->end &&
        part->end <= memory->shape.size) {
        use->range = (struct range){use->range.start + part->start, use->range.start + part->end};
        use->exact = touched.replaces;
    }
}

static cl_int begin(struct queue *queue, struct wait_list waits, struct touched touched)
{
    cl_uint count = touched.handles ? touched.count : 0;
    struct job *job = job_create(queue, &(struct command){0}, count, 0, NULL);
    if (!job)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < count; i++)
        add_use(job, touched.handles[i], touched);
    job->cannot_fail = touched.cannot_fail;
    job->failures_known = queue->context->failures_told;
    job->follows_others = wait_list_is_pending(waits);
    cl_int inherited = direct_begin(job);
    job_free(job);
    if (inherited)
        failure_tell(queue->context);
    return inherited;
}

bool local_call_open(struct local_call *call, cl_command_queue handle, cl_uint count,
                     const cl_event *events, struct touched touched)
{
    struct wait_list waits = {count, events};
    *call = (struct local_call){.queue = queue_find(handle)};
    if (call->queue)
        call->has_begun = (call->status = begin(call->queue, waits, touched)) == CL_SUCCESS;
    if (call->status == CL_SUCCESS)
        call->status = local_waits_init(&call->waits, waits);
    return call->status == CL_SUCCESS;
}

cl_int local_call_close(struct local_call *call, bool blocking)
{
    AUTO_RELEASE struct queue *queue = call->queue;
    local_waits_free(&call->waits);
    if (call->has_begun) {
        queue->unfinished = true;
        direct_end(queue);
    }
    return queue && blocking ? queue_after_wait(queue, call->status) : call->status;
}

/* The body of an entry whose last arguments are a wait list and an event, and which touches no
 * memory object that the engine knows. */
#define PASS(entry, blocking, ...)                                                \
    struct local_call call;                                                       \
    if (local_call_open(&call, queue, count, events, (struct touched){0}))        \
        call.status = local_driver.entry(queue, __VA_ARGS__, WAITS(call), event); \
    return local_call_close(&call, blocking)

static cl_int native_kernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                            void *arguments, size_t size, cl_uint memory_count,
                            const cl_mem *memory, const void **places, cl_uint count,
                            const cl_event *events, cl_event *event)
{
    struct local_call call;
    if (local_call_open(&call, queue, count, events,
                        (struct touched){memory, memory_count, .writes = true}))
        call.status = local_driver.clEnqueueNativeKernel(
            queue, function, arguments, size, memory_count, memory, places, WAITS(call), event);
    return local_call_close(&call, false);
}

static cl_int marker(cl_command_queue queue, cl_event *event)
{
    struct local_call call;
    if (local_call_open(&call, queue, 0, NULL, (struct touched){0}))
        call.status = local_driver.clEnqueueMarker(queue, event);
    return local_call_close(&call, false);
}

static cl_int barrier(cl_command_queue queue)
{
    struct local_call call;
    if (local_call_open(&call, queue, 0, NULL, (struct touched){0}))
        call.status = local_driver.clEnqueueBarrier(queue);
    return local_call_close(&call, false);
}

static cl_int wait_for_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    struct local_call call;
    if (local_call_open(&call, queue, count, events, (struct touched){0}))
        call.status = local_driver.clEnqueueWaitForEvents(queue, WAITS(call));
    return local_call_close(&call, false);
}

static cl_int svm_free(cl_command_queue queue, cl_uint pointer_count, void **pointers,
                       svm_free_callback *notify, void *data, cl_uint count, const cl_event *events,
                       cl_event *event)
{
    PASS(clEnqueueSVMFree, false, pointer_count, pointers, notify, data);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                       size_t size, cl_uint count, const cl_event *events, cl_event *event)
{
    PASS(clEnqueueSVMMemcpy, blocking, blocking, to, from, size);
}

static cl_int svm_fill(cl_command_queue queue, void *pointer, const void *pattern,
                       size_t pattern_size, size_t size, cl_uint count, const cl_event *events,
                       cl_event *event)
{
    PASS(clEnqueueSVMMemFill, false, pointer, pattern, pattern_size, size);
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                      size_t size, cl_uint count, const cl_event *events, cl_event *event)
{
    PASS(clEnqueueSVMMap, blocking, blocking, flags, pointer, size);
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, cl_uint count,
                        const cl_event *events, cl_event *event)
{
    PASS(clEnqueueSVMUnmap, false, pointer);
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint pointer_count, const void **pointers,
                          const size_t *sizes, cl_mem_migration_flags flags, cl_uint count,
                          const cl_event *events, cl_event *event)
{
    PASS(clEnqueueSVMMigrateMem, false, pointer_count, pointers, sizes, flags);
}

static cl_int acquire_gl(cl_command_queue queue, cl_uint memory_count, const cl_mem *memory,
                         cl_uint count, const cl_event *events, cl_event *event)
{
    PASS(clEnqueueAcquireGLObjects, false, memory_count, memory);
}

static cl_int release_gl(cl_command_queue queue, cl_uint memory_count, const cl_mem *memory,
                         cl_uint count, const cl_event *events, cl_event *event)
{
    PASS(clEnqueueReleaseGLObjects, false, memory_count, memory);
}

static cl_int acquire_egl(cl_command_queue queue, cl_uint memory_count, const cl_mem *memory,
                          cl_uint count, const cl_event *events, cl_event *event)
{
    PASS(clEnqueueAcquireEGLObjectsKHR, false, memory_count, memory);
}

static cl_int release_egl(cl_command_queue queue, cl_uint memory_count, const cl_mem *memory,
                          cl_uint count, const cl_event *events, cl_event *event)
{
    PASS(clEnqueueReleaseEGLObjectsKHR, false, memory_count, memory);
}

void local_calls_intercept(cl_icd_dispatch *table)
{

    table->clEnqueueNativeKernel = native_kernel;
    table->clEnqueueMarker = marker;
    table->clEnqueueBarrier = barrier;
    table->clEnqueueWaitForEvents = wait_for_events;
    table->clEnqueueSVMFree = svm_free;
    table->clEnqueueSVMMemcpy = svm_copy;
    table->clEnqueueSVMMemFill = svm_fill;
    table->clEnqueueSVMMap = svm_map;
    table->clEnqueueSVMUnmap = svm_unmap;
    table->clEnqueueSVMMigrateMem = svm_migrate;
    table->clEnqueueAcquireGLObjects = acquire_gl;
    table->clEnqueueReleaseGLObjects = release_gl;
    table->clEnqueueAcquireEGLObjectsKHR = acquire_egl;
    table->clEnqueueReleaseEGLObjectsKHR = release_egl;
}
