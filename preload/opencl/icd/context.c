#include "preload/opencl/icd/context.h"

#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/platform.h"
#include "preload/opencl/icd/waiting.h"

/* One call of a context's error callback. It holds the context until it has run. */
struct complaint {
    struct callback callback;
    cl_context context;
    char text[];
};

static void run_complaint(struct callback *callback)
{
    AUTO_FREE struct complaint *complaint = CONTAINER_OF(callback, struct complaint, callback);
    cl_context context = complaint->context;
    context->notify(complaint->text, NULL, 0, context->notify_data);
    handle_drop(context);
}

/* Passes the cause of an error to the program's error callback. Needs the lock. */
static void report(cl_context context, const char *text)
{
    /* A program that has let go of the context may have freed the callback's data. */
    if (!context->notify || context->handle.references == 0)
        return;
    struct complaint *complaint = malloc(sizeof *complaint + strlen(text) + 1);
    if (!complaint)
        return;
    *complaint = (struct complaint){{.run = run_complaint}, context};
    memcpy(complaint->text, text, strlen(text) + 1);
    handle_hold(context);
    callback_post(&complaint->callback);
}

static void complain(struct context *own, const char *text)
{
    cl_context context = CONTAINER_OF(own, struct _cl_context, engine);
    ICD_GUARD;
    report(context, text);
    if (own->devices.is_lost) {
        context->offer->is_lost = true;
        waiting_release(context);
    }
}

static void destroy(struct object *object)
{
    context_finish((struct context *)object);
    free(CONTAINER_OF(object, struct _cl_context, engine.object));
}

static const struct object_class context_class = {.destroy = destroy};

/* The journal keeps the context until it has been emptied. */
static void end(struct handle *handle)
{
    struct context *own = &((cl_context)handle)->engine;
    if (own->background)
        batch_flush(own, true);
    object_release(own);
}

/* Checks the properties, finds their platform if they name one, and counts them with their 0. */
static cl_int read_properties(const cl_context_properties *properties, cl_platform_id *platform,
                              size_t *count)
{
    bool has_sync = false;
    *platform = NULL;
    for (*count = 0; properties && properties[*count]; *count += 2) {
        const cl_context_properties *property = &properties[*count];
        if (property[0] == CL_CONTEXT_PLATFORM && !*platform) {
            memcpy(platform, &property[1], sizeof(cl_platform_id));
            if (!handle_is(*platform, HANDLE_PLATFORM))
                return CL_INVALID_PLATFORM;
        } else if (property[0] == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    *count += properties != NULL;
    return CL_SUCCESS;
}

static cl_context create(const cl_context_properties *properties, size_t property_count,
                         const struct device_list *devices, context_notify *notify, void *data,
                         cl_int *status_out)
{
    struct offer *offer = devices->items[0]->offer;
    if (offer_is_lost(offer))
        return handle_result(NULL, CL_DEVICE_NOT_AVAILABLE, status_out);
    cl_context context = !notify || callback_start() == 0
                             ? handle_create(HANDLE_CONTEXT, sizeof *context, NULL, end)
                             : NULL;
    if (!context)
        return handle_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);

    context->offer = offer;
    context->notify = notify;
    context->notify_data = data;
    context->devices = *devices;
    context->property_count = property_count;
    for (size_t i = 0; i < property_count; i++)
        context->properties[i] = properties[i];
    list_init(&context->waiting);

    object_init(&context->engine.object, &context_class);
    context_init(&context->engine, NULL, device_list_set(devices));
    context->engine.devices.description = description_hash(offer->welcome);
    context->engine.devices.complain = complain;
    return handle_result(context, CL_SUCCESS, status_out);
}

static cl_context create_for_devices(const cl_context_properties *properties, cl_uint count,
                                     const cl_device_id *devices, context_notify *notify,
                                     void *data, cl_int *status_out)
{
    cl_platform_id platform;
    size_t property_count;
    struct device_list list;
    cl_int status = !notify && data ? CL_INVALID_VALUE
                                    : read_properties(properties, &platform, &property_count);
    if (status == CL_SUCCESS)
        status = device_list_from(devices, count, NULL, &list);
    if (status != CL_SUCCESS)
        return handle_result(NULL, status, status_out);
    return create(properties, property_count, &list, notify, data, status_out);
}

static cl_context create_for_type(const cl_context_properties *properties, cl_device_type type,
                                  context_notify *notify, void *data, cl_int *status_out)
{
    cl_platform_id platform;
    size_t property_count;
    struct device_list list;
    cl_int status = !notify && data ? CL_INVALID_VALUE
                                    : read_properties(properties, &platform, &property_count);
    if (status == CL_SUCCESS) {
        struct offer *offer = platform_offer(platform);
        status = offer ? device_list_of_type(offer, type, &list) : CL_INVALID_PLATFORM;
    }
    if (status != CL_SUCCESS)
        return handle_result(NULL, status, status_out);
    return create(properties, property_count, &list, notify, data, status_out);
}

static cl_int get_info(cl_context context, cl_context_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(context, HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, context->handle.references);
    case CL_CONTEXT_NUM_DEVICES:
        return QUERY_VALUE(query, cl_uint, context->devices.count);
    case CL_CONTEXT_DEVICES:
        return query_devices(query, &context->devices);
    case CL_CONTEXT_PROPERTIES:
        return query_bytes(query, context->properties,
                           context->property_count * sizeof *context->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int retain(cl_context context)
{
    return handle_retain(context, HANDLE_CONTEXT);
}

static cl_int release(cl_context context)
{
    if (!handle_is(context, HANDLE_CONTEXT) || !context->notify)
        return handle_release(context, HANDLE_CONTEXT);
    callback_catch_up();

    /* With the lock, so that no complaint takes hold of it as it dies. */
    handle_hold(context);
    handle_lock();
    cl_int status = handle_release(context, HANDLE_CONTEXT);
    handle_unlock(NULL);
    struct list due, *outer = callback_begin_release(&due);
    handle_drop(context);
    callback_end_release(outer);
    return status;
}

static cl_int set_destructor(cl_context context, void (*function)(cl_context, void *), void *data)
{
    return handle_add_destructor(context, HANDLE_CONTEXT, (handle_destructor *)function, data);
}

void context_install(cl_icd_dispatch *table)
{
    table->clCreateContext = create_for_devices;
    table->clCreateContextFromType = create_for_type;
    table->clGetContextInfo = get_info;
    table->clRetainContext = retain;
    table->clReleaseContext = release;
    table->clSetContextDestructorCallback = set_destructor;
}
