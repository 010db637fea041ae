#include "preload/opencl/router/passage.h"

#include "preload/opencl/router/batch.h"
#include "preload/opencl/router/direct.h"
#include "preload/opencl/router/failure.h"

typedef void CL_CALLBACK svm_free_callback(cl_command_queue, cl_uint, void **, void *);

struct passage {
    struct queue *queue; /* NULL for one that we have no record of */
    struct local_waits waits;
    cl_int status;
};

/* The memory that a command touches. */
struct touched {
    const cl_mem *handles;
    cl_uint count;
    bool writes;
    const struct range *part; /* of the one buffer; NULL for all of each object */
    bool replaces;            /* all of that part */
    bool cannot_fail;         /* it neither shows nor uses the results of earlier work */
};

/* The two arguments that stand for a passage's wait list. */
#define WAITS(passage) (passage).waits.list.count, (passage).waits.list.events

static cl_int prepare(struct context *context, cl_mem handle, struct touched touched)
{
    AUTO_RELEASE struct memory *memory = memory_find(handle);
    if (!memory || memory->context != context)
        return CL_SUCCESS;
    struct use use = {.memory = memory, .range = memory_range(memory), .writes = touched.writes};
    const struct range *part = touched.part;
    if (part && !shape_is_image(&memory->shape) && part->start <= part->end &&
        part->end <= memory->shape.size)
        use.range = (struct range){use.range.start + part->start, use.range.start + part->end};
    use.exact = touched.replaces;
    direct_prepare_use(context, &use);
    return touched.cannot_fail ? CL_SUCCESS : failure_admit_use(&use);
}

/* Returns whether to call the driver. Either way passage_close() follows. */
static bool passage_open(struct passage *passage, cl_command_queue handle, cl_uint count,
                         const cl_event *events, struct touched touched)
{
    *passage = (struct passage){.queue = queue_find(handle)};
    if (passage->queue) {
        struct context *context = passage->queue->context;
        unsigned failures_known = context->failures_told;
        context_take_turn(context);
        batch_make_way(context);
        for (cl_uint i = 0; touched.handles && i < touched.count && !passage->status; i++)
            passage->status = prepare(context, touched.handles[i], touched);
        if (!passage->status && !touched.cannot_fail)
            passage->status = failure_admit_to_queue(passage->queue, failures_known);
        if (passage->status)
            failure_tell(context);
        direct_begin(context);
    }
    if (passage->status == CL_SUCCESS)
        passage->status = local_waits_init(&passage->waits, (struct wait_list){count, events});
    return passage->status == CL_SUCCESS;
}

static cl_int passage_close(struct passage *passage, bool blocking)
{
    AUTO_RELEASE struct queue *queue = passage->queue;
    local_waits_free(&passage->waits);
    if (!queue)
        return passage->status;
    queue->unfinished = true;
    direct_end(queue->context);
    return blocking ? queue_after_wait(queue, passage->status) : passage->status;
}

/* The body of an entry whose last arguments are a wait list and an event, and which touches no
 * memory object that we have a record of. */
#define PASS(entry, blocking, ...)                                                      \
    struct passage passage;                                                             \
    if (passage_open(&passage, queue, count, events, (struct touched){0}))              \
        passage.status = router.local.entry(queue, __VA_ARGS__, WAITS(passage), event); \
    return passage_close(&passage, blocking)

static bool map_writes(cl_map_flags flags)
{
    return flags != CL_MAP_READ;
}

/* A mapped object stays local, as the program may use the pointer at any time. */
static void *end_map(struct passage *passage, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                     size_t size, void *pointer, cl_int *error)
{
    AUTO_RELEASE struct memory *memory = pointer ? memory_find(handle) : NULL;
    if (memory) {
        memory->root->maps++;
        measure_add_bytes(memory->context, map_writes(flags) ? size : 0,
                          flags & CL_MAP_READ ? size : 0);
    }
    cl_int status = passage_close(passage, blocking);
    if (error)
        *error = status;
    return pointer;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *events,
                        cl_event *event, cl_int *error)
{
    struct passage passage;
    struct touched touched = {&buffer, 1, map_writes(flags), &(struct range){offset, offset + size},
                              .replaces = flags == CL_MAP_WRITE_INVALIDATE_REGION};
    void *pointer = NULL;
    if (passage_open(&passage, queue, count, events, touched))
        pointer = router.local.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                                  WAITS(passage), event, &passage.status);
    return end_map(&passage, buffer, blocking, flags, size, pointer, error);
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row_pitch,
                       size_t *slice_pitch, cl_uint count, const cl_event *events, cl_event *event,
                       cl_int *error)
{
    struct passage passage;
    void *pointer = NULL;
    if (passage_open(&passage, queue, count, events,
                     (struct touched){&image, 1, .writes = map_writes(flags)}))
        pointer =
            router.local.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                           slice_pitch, WAITS(passage), event, &passage.status);
    size_t size = pointer ? *row_pitch * region[1] * region[2] : 0;
    return end_map(&passage, image, blocking, flags, size, pointer, error);
}

static cl_int unmap(cl_command_queue queue, cl_mem handle, void *pointer, cl_uint count,
                    const cl_event *events, cl_event *event)
{
    AUTO_RELEASE struct memory *memory = memory_find(handle);
    struct passage passage;
    if (passage_open(&passage, queue, count, events,
                     (struct touched){&handle, 1, .cannot_fail = true}))
        passage.status =
            router.local.clEnqueueUnmapMemObject(queue, handle, pointer, WAITS(passage), event);
    if (memory && passage.status == CL_SUCCESS && memory->root->maps > 0)
        memory->root->maps--;
    return passage_close(&passage, false);
}

static cl_int native_kernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                            void *arguments, size_t size, cl_uint memory_count,
                            const cl_mem *memory, const void **places, cl_uint count,
                            const cl_event *events, cl_event *event)
{
    struct passage passage;
    if (passage_open(&passage, queue, count, events,
                     (struct touched){memory, memory_count, .writes = true}))
        passage.status = router.local.clEnqueueNativeKernel(
            queue, function, arguments, size, memory_count, memory, places, WAITS(passage), event);
    return passage_close(&passage, false);
}

static cl_int marker(cl_command_queue queue, cl_event *event)
{
    struct passage passage;
    if (passage_open(&passage, queue, 0, NULL, (struct touched){0}))
        passage.status = router.local.clEnqueueMarker(queue, event);
    return passage_close(&passage, false);
}

static cl_int barrier(cl_command_queue queue)
{
    struct passage passage;
    if (passage_open(&passage, queue, 0, NULL, (struct touched){0}))
        passage.status = router.local.clEnqueueBarrier(queue);
    return passage_close(&passage, false);
}

static cl_int wait_for_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    struct passage passage;
    if (passage_open(&passage, queue, count, events, (struct touched){0}))
        passage.status = router.local.clEnqueueWaitForEvents(queue, WAITS(passage));
    return passage_close(&passage, false);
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

void passage_intercept(cl_icd_dispatch *table)
{
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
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
