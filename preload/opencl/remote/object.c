#include "preload/opencl/remote/object.h"

#include "preload/opencl/api/callback.h"
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/session.h"

struct destructor {
    struct callback callback;
    object_destructor *function;
    void *handle;
    void *data;
};

void object_init(struct object *object, enum object_kind kind, struct remote_session *session)
{
    *object = (struct object){
        .dispatch = remote_driver(), .kind = kind, .references = 1, .holds = 1, .session = session};
    list_init(&object->destructors);
}

void *object_create(enum object_kind kind, size_t size, cl_context context,
                    void (*destroy)(struct object *object))
{
    struct object *object = calloc(1, size);
    if (!object)
        return NULL;
    object_init(object, kind, context->object.session);
    object->context = context;
    object->destroy = destroy;
    object_hold(context);
    return object;
}

void object_hold(void *handle)
{
    struct object *object = handle;
    if (object)
        object->holds++;
}

void object_drop(void *handle)
{
    struct object *object = handle;
    if (!object || --object->holds > 0)
        return;
    cl_context context = object->context;
    object->kind = OBJECT_DEAD;
    session_release_name(object->session, object->name);
    list_splice(&object->session->due_destructors, &object->destructors);
    if (object->destroy)
        object->destroy(object);
    if (object->pins == 0)
        free(object);
    object_drop(context);
}

void object_pin(void *handle)
{
    struct object *object = handle;
    if (object)
        object->pins++;
}

void object_unpin(void *handle)
{
    struct object *object = handle;
    if (object && --object->pins == 0 && object->kind == OBJECT_DEAD)
        free(object);
}

void *object_result(void *handle, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    if (status == CL_SUCCESS)
        return handle;
    object_drop(handle);
    return NULL;
}

static cl_int invalid_handle(enum object_kind kind)
{
    switch (kind) {
    case OBJECT_CONTEXT:
        return CL_INVALID_CONTEXT;
    case OBJECT_QUEUE:
        return CL_INVALID_COMMAND_QUEUE;
    case OBJECT_MEMORY:
        return CL_INVALID_MEM_OBJECT;
    case OBJECT_SAMPLER:
        return CL_INVALID_SAMPLER;
    case OBJECT_PROGRAM:
        return CL_INVALID_PROGRAM;
    case OBJECT_KERNEL:
        return CL_INVALID_KERNEL;
    default:
        return CL_INVALID_EVENT;
    }
}

cl_int object_retain(void *handle, enum object_kind kind)
{
    struct object *object = handle;
    if (!object_is(object, kind))
        return invalid_handle(kind);
    SESSION_GUARD(object->session);
    object->references++;
    object->holds++;
    return CL_SUCCESS;
}

cl_int object_release(void *handle, enum object_kind kind)
{
    struct object *object = handle;
    if (!object_is(object, kind))
        return invalid_handle(kind);

    struct remote_session *session = session_enter(object->session);
    bool referenced = object->references > 0;
    if (referenced) {
        object->references--;
        object_drop(object);
    }
    /* Programs count on an idle object's destructors having run when its release returns. */
    struct list destructors = LIST_INITIALIZER(destructors);
    list_splice(&destructors, &session->due_destructors);
    session_leave(session);
    list_for_each (struct callback, callback, &destructors, link)
        callback->run(callback);
    return referenced ? CL_SUCCESS : invalid_handle(kind);
}

static void run_destructor(struct callback *callback)
{
    AUTO_FREE struct destructor *destructor = CONTAINER_OF(callback, struct destructor, callback);
    destructor->function(destructor->handle, destructor->data);
}

cl_int object_add_destructor(void *handle, enum object_kind kind, object_destructor *function,
                             void *data)
{
    struct object *object = handle;
    if (!object_is(object, kind))
        return invalid_handle(kind);
    if (!function)
        return CL_INVALID_VALUE;
    struct destructor *destructor = callback_start() == 0 ? malloc(sizeof *destructor) : NULL;
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    *destructor = (struct destructor){{.run = run_destructor}, function, handle, data};
    SESSION_GUARD(object->session);
    list_append(object->destructors.next, &destructor->callback.link); /* the newest runs first */
    return CL_SUCCESS;
}
