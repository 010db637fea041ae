#include "preload/opencl/remote/context.h"

#include "common/array.h"
#include "common/file.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/platform.h"
#include "preload/opencl/remote/session.h"

#include <errno.h>

#define MOST_KEPT_OUTPUT (256 * MIB)

/* One call of a context's error callback. It holds the context until it has run. */
struct complaint {
    struct callback callback;
    cl_context context;
    char text[];
};

cl_int context_announce(void *handle, Wire__Command *command, uint64_t *id)
{
    struct object *object = handle;
    cl_int status = session_new_name(object->session, id);
    if (status != CL_SUCCESS)
        return status;
    object->name = *id;
    return stream_send(object->session, command, (struct entry){.context = object->context});
}

cl_int context_queue(cl_context context, cl_device_id device, uint64_t *name)
{
    uint64_t *queue = &context->queues[device->index];
    cl_int status = CL_SUCCESS;
    if (!*queue && (status = session_new_name(context->object.session, queue)) == CL_SUCCESS) {
        Wire__CreateQueue create = WIRE__CREATE_QUEUE__INIT;
        create.id = *queue;
        create.context = context->object.name;
        create.device = device->index;
        status =
            stream_send(context->object.session, &WIRE_COMMAND(CREATE_QUEUE, create_queue, &create),
                        (struct entry){.context = context});
    }
    *name = *queue;
    return status;
}

bool context_expects_news(cl_context context, uint64_t sequence)
{
    const struct ledger *ledger = &context->object.session->ledger;
    const struct entry *read = ledger_find(ledger, context->last_read);
    return sequence <= ledger->last_sync ||
           (sequence <= context->last_read && read && read->kind == ENTRY_READ);
}

cl_int context_request_news(cl_context context, uint64_t sequence)
{
    if (context_expects_news(context, sequence))
        return CL_SUCCESS;
    return stream_send_sync(context->object.session, NULL);
}

cl_int context_wait(cl_context context)
{
    struct remote_session *session = context->object.session;
    uint64_t sequence = context->last_sent;
    if (ledger_find(&session->ledger, sequence))
        session->home->round_trips++;
    cl_int status = CL_SUCCESS;
    while (status == CL_SUCCESS && !session_is_lost(session) && context->last_settled < sequence) {
        status = context_request_news(context, sequence);
        if (status == CL_SUCCESS && context->last_settled < sequence)
            stream_wait(session);
    }
    return session_is_lost(session) ? SESSION_LOST : status;
}

void context_note_failure(cl_context context, cl_int status, cl_kernel kernel)
{
    if (context->failure == CL_SUCCESS) {
        context->failure = status;
        context->refused = NULL;
    }
    if (!context->refused && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        context->refused = kernel;
}

static void run_complaint(struct callback *callback)
{
    AUTO_FREE struct complaint *complaint = CONTAINER_OF(callback, struct complaint, callback);
    cl_context context = complaint->context;
    context->notify(complaint->text, NULL, 0, context->notify_data);
    SESSION_GUARD(context->object.session);
    object_drop(context);
}

void context_report(cl_context context, const char *text)
{
    /* A program that has let go of the context may have freed the callback's data. */
    if (!context->notify || context->object.references == 0)
        return;
    struct complaint *complaint = malloc(sizeof *complaint + strlen(text) + 1);
    if (!complaint)
        return;
    *complaint = (struct complaint){{.run = run_complaint}, context};
    memcpy(complaint->text, text, strlen(text) + 1);
    object_hold(context);
    callback_post(&complaint->callback);
}

void context_report_loss(struct remote_session *session)
{
    struct error loss;
    error_format(&loss, "lost server %s: %s", session->address, session->cause.message);
    list_for_each (struct _cl_context, context, &session->contexts, link)
        context_report(context, loss.message);
}

cl_kernel remote_refused_kernel(cl_context context)
{
    SESSION_GUARD(context->object.session);
    return context->refused;
}

int context_print(cl_context context, const void *text, size_t size)
{
    if (size == 0)
        return 0;
    if (!context->keeps_output) {
        file_write_all(STDOUT_FILENO, text, size);
        return 0;
    }
    size_t total = context->output_size + size;
    if (total > MOST_KEPT_OUTPUT ||
        ARRAY_RESERVE(context->output, context->output_capacity, total) < 0)
        return -ENOMEM;
    memcpy(context->output + context->output_size, text, size);
    context->output_size = total;
    return 0;
}

void remote_keep_output(cl_context context)
{
    SESSION_GUARD(context->object.session);
    context->keeps_output = true;
}

char *remote_take_output(cl_context context, size_t *size)
{
    SESSION_GUARD(context->object.session);
    *size = context->output_size;
    context->output_size = context->output_capacity = 0;
    return TAKE(context->output);
}

static void destroy(struct object *object)
{
    cl_context context = (cl_context)object;
    for (size_t i = 0; i < DEVICE_MOST; i++)
        session_release_name(object->session, context->queues[i]);
    free(context->output);
    list_remove(&context->link);
    remote_session_release(object->session); /* never the last: the lock's holder has one */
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
            if (!object_is(*platform, OBJECT_PLATFORM))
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
    struct remote_session *session = devices->items[0]->object.session;
    SESSION_GUARD(session);
    if (session_is_lost(session))
        return object_result(NULL, CL_DEVICE_NOT_AVAILABLE, status_out);
    cl_context context = !notify || callback_start() == 0 ? calloc(1, sizeof *context) : NULL;
    if (!context)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    object_init(&context->object, OBJECT_CONTEXT, session_retain(session));
    context->object.destroy = destroy;
    list_append(&session->contexts, &context->link);
    context->notify = notify;
    context->notify_data = data;
    context->devices = *devices;
    context->property_count = property_count;
    for (size_t i = 0; i < property_count; i++)
        context->properties[i] = properties[i];

    uint32_t indices[DEVICE_MOST];
    device_list_indices(devices, indices);
    Wire__CreateContext message = WIRE__CREATE_CONTEXT__INIT;
    message.n_devices = devices->count;
    message.devices = indices;
    cl_int status = context_announce(
        context, &WIRE_COMMAND(CREATE_CONTEXT, create_context, &message), &message.id);
    return object_result(context, status, status_out);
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
        return object_result(NULL, status, status_out);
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
        struct remote_session *session = platform_session(platform);
        status = session ? device_list_of_type(session, type, &list) : CL_INVALID_PLATFORM;
    }
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    return create(properties, property_count, &list, notify, data, status_out);
}

static cl_int get_info(cl_context context, cl_context_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    SESSION_GUARD(context->object.session);
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, context->object.references);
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
    return object_retain(context, OBJECT_CONTEXT);
}

static cl_int release(cl_context context)
{
    if (object_is(context, OBJECT_CONTEXT) && context->notify)
        session_await_callbacks(context->object.session->home);
    return object_release(context, OBJECT_CONTEXT);
}

static cl_int set_destructor(cl_context context, void (*function)(cl_context, void *), void *data)
{
    return object_add_destructor(context, OBJECT_CONTEXT, (object_destructor *)function, data);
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
