#include "preload/opencl/router/context.h"

#include "common/array.h"
#include "preload/opencl/router/batch.h"
#include "preload/opencl/router/pacer.h"

#include <xxhash.h>

typedef void CL_CALLBACK error_callback(const char *, const void *, size_t, void *);

void context_take_turn(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    while (context->turn_taken)
        pthread_cond_wait(&context->changed, &context->lock);
    context->turn_taken = true;
    pthread_mutex_unlock(&context->lock);
}

void context_end_turn(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    context->turn_taken = false;
    pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
}

enum reason context_obstacle(const struct context *context)
{
    if (router.stay_local)
        return router.stay_local;
    if (context->stay_local)
        return context->stay_local;
    return context->unset_user_events ? REASON_USER_EVENT : REASON_NONE;
}

void context_stay_local(struct context *context, enum reason reason)
{
    enum reason none = REASON_NONE;
    atomic_compare_exchange_strong(&context->stay_local, &none, reason);
}

static cl_uint driver_references(const struct context *context)
{
    cl_uint count = 0;
    router.local.clGetContextInfo(context->record.handle, CL_CONTEXT_REFERENCE_COUNT, sizeof count,
                                  &count, NULL);
    return count;
}

/* Some drivers count an object that we have just made as a reference to its context. */
static void hide_reference(struct context *context, cl_uint references_before)
{
    if (driver_references(context) > references_before)
        context->hidden_references++;
}

cl_command_queue context_private_queue(struct context *context, cl_device_id device)
{
    for (size_t i = 0; i < context->private_queue_count; i++) {
        if (context->private_queues[i].device == device)
            return context->private_queues[i].handle;
    }
    if (ARRAY_RESERVE(context->private_queues, context->private_queue_capacity,
                      context->private_queue_count + 1) < 0)
        return NULL;
    cl_uint references = driver_references(context);
    cl_command_queue handle = router.local.clCreateCommandQueue(context->record.handle, device,
                                                                CL_QUEUE_PROFILING_ENABLE, NULL);
    if (handle) {
        hide_reference(context, references);
        context->private_queues[context->private_queue_count++] =
            (struct private_queue){device, handle};
    }
    return handle;
}

cl_event context_completed_event(struct context *context)
{
    pthread_mutex_lock(&context->lock);
    if (!context->completed_event) {
        cl_uint references = driver_references(context);
        context->completed_event = router.local.clCreateUserEvent(context->record.handle, NULL);
        if (context->completed_event)
            router.local.clSetUserEventStatus(context->completed_event, CL_COMPLETE);
        hide_reference(context, references);
    }
    cl_event event = context->completed_event;
    pthread_mutex_unlock(&context->lock);
    return event;
}

static cl_int retain_handle(void *handle)
{
    return router.local.clRetainContext(handle);
}

static cl_int release_handle(void *handle)
{
    return router.local.clReleaseContext(handle);
}

static void abandoned(struct record *record)
{
    batch_tidy((struct context *)record);
}

static void destroy(struct record *record)
{
    struct context *context = (struct context *)record;
    pacer_stop(context);
    measures_free(context);
    mirrors_free(&context->mirrors);
    journal_free(&context->journal);
    arena_clear(&context->predefines.arena);
    pthread_mutex_destroy(&context->predefines.lock);
    for (size_t i = 0; i < context->private_queue_count; i++)
        router.local.clReleaseCommandQueue(context->private_queues[i].handle);
    free(context->private_queues);
    if (context->completed_event)
        router.local.clReleaseEvent(context->completed_event);
    release_handle(record->handle);
    pthread_cond_destroy(&context->changed);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

const struct record_class context_class = {
    .invalid = CL_INVALID_CONTEXT,
    .retain = retain_handle,
    .release = release_handle,
    .abandoned = abandoned,
    .destroy = destroy,
};

static bool shares_with_graphics(const cl_context_properties *properties)
{
    for (; properties && properties[0]; properties += 2) {
        if (properties[0] == CL_GL_CONTEXT_KHR && properties[1])
            return true;
    }
    return false;
}

static uint64_t hash_name(cl_device_id device)
{
    char name[1024] = {0};
    router.local.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    return XXH3_64bits(name, strlen(name));
}

static void *find_suggester(cl_device_id device)
{
    AUTO_FREE char *extensions = traits_text(&router.local, device, CL_DEVICE_EXTENSIONS);
    cl_platform_id platform = NULL;
    if (!extensions || !strstr(extensions, "cl_khr_suggested_local_work_size"))
        return NULL;
    router.local.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return router.local.clGetExtensionFunctionAddressForPlatform(
        platform, "clGetKernelSuggestedLocalWorkSizeKHR");
}

static cl_context adopt(cl_context handle, const cl_context_properties *properties, cl_int *error)
{
    if (!handle)
        return NULL;
    size_t size = 0;
    router.local.clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size);
    AUTO_FREE cl_device_id *devices = calloc(1, size + sizeof *devices);
    struct context *context = devices ? calloc(1, sizeof *context) : NULL;
    if (!context)
        return record_fail(&context_class, handle, error);
    router.local.clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, devices, NULL);
    context->device = devices[0];
    context->device_hash = hash_name(devices[0]);
    context->traits = traits_read(&router.local, devices[0]);
    context->suggest_group = find_suggester(devices[0]);
    pthread_mutex_init(&context->predefines.lock, NULL);
    context->device_count = size / sizeof *devices;
    context->stay_local = shares_with_graphics(properties) ? REASON_SHARING : REASON_NONE;
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->changed, NULL);
    list_init(&context->held);
    list_init(&context->queues);
    journal_init(&context->journal);
    mirrors_init(&context->mirrors);
    measures_init(&context->measures);
    record_register(&context->record, &context_class, handle);
    return handle;
}

/* Connecting begins with the first context, so a program that only lists devices starts no thread.
 */
static void start_connecting(void)
{
    if (!router.stay_local)
        remote_pool_start(router.pool);
}

static cl_context create(const cl_context_properties *properties, cl_uint count,
                         const cl_device_id *devices, error_callback *notify, void *data,
                         cl_int *error)
{
    start_connecting();
    return adopt(router.local.clCreateContext(properties, count, devices, notify, data, error),
                 properties, error);
}

static cl_context create_from_type(const cl_context_properties *properties, cl_device_type type,
                                   error_callback *notify, void *data, cl_int *error)
{
    start_connecting();
    return adopt(router.local.clCreateContextFromType(properties, type, notify, data, error),
                 properties, error);
}

/* With atomics a running kernel may be waiting for the program, as behind a user event. */
static void *allocate_svm(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    AUTO_RELEASE struct context *context = flags & CL_MEM_SVM_ATOMICS ? context_find(handle) : NULL;
    if (context)
        context_stay_local(context, REASON_SVM);
    return router.local.clSVMAlloc(handle, flags, size, alignment);
}

static cl_int retain(cl_context handle)
{
    return record_program_retain(&context_class, handle);
}

static cl_int release(cl_context handle)
{
    return record_program_release(&context_class, handle);
}

static cl_int get_info(cl_context handle, cl_context_info name, size_t room, void *value,
                       size_t *size)
{
    cl_int status = router.local.clGetContextInfo(handle, name, room, value, size);
    if (status != CL_SUCCESS || name != CL_CONTEXT_REFERENCE_COUNT || !value)
        return status;
    record_correct_count(&context_class, handle, value);
    AUTO_RELEASE struct context *context = context_find(handle);
    if (context)
        *(cl_uint *)value -= context->hidden_references;
    return status;
}

void context_intercept(cl_icd_dispatch *table)
{
    table->clCreateContext = create;
    table->clCreateContextFromType = create_from_type;
    table->clRetainContext = retain;
    table->clReleaseContext = release;
    table->clGetContextInfo = get_info;
    table->clSVMAlloc = allocate_svm;
}
