#include <pthread.h>
#include <stdlib.h>

#include "common/macros.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"

typedef void CL_CALLBACK error_callback(const char *, const void *, size_t, void *);

struct layer_context {
    struct context context;
    struct local local;
    cl_event completed_event; /* under the context's lock */
};

cl_event context_completed_event(struct context *context)
{
    struct layer_context *whole = (struct layer_context *)context;
    pthread_mutex_lock(&context->lock);
    if (!whole->completed_event) {
        cl_uint references = local_count_references(context->local);
        whole->completed_event = local_driver.clCreateUserEvent(context->object.handle, NULL);
        if (whole->completed_event &&
            local_driver.clSetUserEventStatus(whole->completed_event, CL_COMPLETE) != CL_SUCCESS)
            local_driver.clReleaseEvent(TAKE(whole->completed_event));
        local_hide_reference(context->local, references);
    }
    cl_event event = whole->completed_event;
    pthread_mutex_unlock(&context->lock);
    return event;
}

static cl_int retain_handle(void *handle)
{
    return local_driver.clRetainContext(handle);
}

static cl_int release_handle(void *handle)
{
    return local_driver.clReleaseContext(handle);
}

static void abandoned(struct object *object)
{
    batch_tidy((struct context *)object);
}

static void destroy(struct object *object)
{
    struct layer_context *whole = (struct layer_context *)object;
    context_finish(&whole->context);
    local_close(&whole->local);
    if (whole->completed_event)
        local_driver.clReleaseEvent(whole->completed_event);
    release_handle(object->handle);
    free(whole);
}

const struct object_class context_class = {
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

/* PoCL gives a handle with some errors. */
static cl_context adopt(cl_context handle, cl_int status, const cl_context_properties *properties,
                        cl_int *error)
{
    if (error)
        *error = status;
    if (!handle || status != CL_SUCCESS)
        return handle;
    AUTO_FREE struct layer_context *whole = calloc(1, sizeof *whole);
    if (!whole || local_open(&whole->local, handle) < 0)
        return object_fail(&context_class, handle, error);
    context_init(&whole->context, &whole->local, 1);
    whole->context.stay_local = shares_with_graphics(properties) ? REASON_SHARING : REASON_NONE;
    object_register(&TAKE(whole)->context.object, &context_class, handle);
    return handle;
}

/* Connecting begins with the first context, so a program that only lists devices starts no thread.
 */
static void start_connecting(void)
{
    if (!engine.stay_local)
        pool_start(engine.pool);
}

static cl_context create(const cl_context_properties *properties, cl_uint count,
                         const cl_device_id *devices, error_callback *notify, void *data,
                         cl_int *error)
{
    start_connecting();
    cl_int status = CL_SUCCESS;
    cl_context handle =
        local_driver.clCreateContext(properties, count, devices, notify, data, &status);
    return adopt(handle, status, properties, error);
}

static cl_context create_from_type(const cl_context_properties *properties, cl_device_type type,
                                   error_callback *notify, void *data, cl_int *error)
{
    start_connecting();
    cl_int status = CL_SUCCESS;
    cl_context handle =
        local_driver.clCreateContextFromType(properties, type, notify, data, &status);
    return adopt(handle, status, properties, error);
}

/* With atomics a running kernel may be waiting for the program, as behind a user event. */
static void *allocate_svm(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    AUTO_RELEASE struct context *context = flags & CL_MEM_SVM_ATOMICS ? context_find(handle) : NULL;
    if (context)
        context_stay_local(context, REASON_SVM);
    return local_driver.clSVMAlloc(handle, flags, size, alignment);
}

static cl_int retain(cl_context handle)
{
    return object_program_retain(&context_class, handle);
}

static cl_int release(cl_context handle)
{
    return object_program_release(&context_class, handle);
}

static cl_int get_info(cl_context handle, cl_context_info name, size_t room, void *value,
                       size_t *size)
{
    cl_int status = local_driver.clGetContextInfo(handle, name, room, value, size);
    if (status != CL_SUCCESS || name != CL_CONTEXT_REFERENCE_COUNT || !value)
        return status;
    object_correct_count(&context_class, handle, value);
    AUTO_RELEASE struct context *context = context_find(handle);
    if (context)
        *(cl_uint *)value -= context->local->hidden_references;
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
