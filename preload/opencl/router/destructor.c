#include "preload/opencl/router/destructor.h"

#include "preload/opencl/api/callback.h"
#include "preload/opencl/router/memory.h"

typedef void CL_CALLBACK destructor_callback(cl_mem, void *);

struct destructor {
    struct callback callback;
    cl_mem handle;
    destructor_callback *notify;
    void *data;
};

/* Within the program's clReleaseMemObject: what is to run before that returns, as it does natively.
 */
static _Thread_local struct list *due_here;

static void run(struct callback *callback)
{
    AUTO_FREE struct destructor *destructor = CONTAINER_OF(callback, struct destructor, callback);
    destructor->notify(destructor->handle, destructor->data);
}

static void CL_CALLBACK hand_on(UNUSED cl_mem handle, void *data)
{
    struct destructor *destructor = data;
    if (due_here)
        list_append(due_here, &destructor->callback.link);
    else
        callback_post(&destructor->callback);
}

static cl_int set_destructor(cl_mem handle, destructor_callback *notify, void *data)
{
    AUTO_RELEASE struct memory *memory = memory_find(handle);
    if (!memory || !notify || !router.pool)
        return router.local.clSetMemObjectDestructorCallback(handle, notify, data);
    struct destructor *destructor = callback_start() == 0 ? malloc(sizeof *destructor) : NULL;
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    *destructor = (struct destructor){{.run = run}, handle, notify, data};
    memory->root->has_destructor = true;
    cl_int status = router.local.clSetMemObjectDestructorCallback(handle, hand_on, destructor);
    if (status != CL_SUCCESS)
        free(destructor);
    return status;
}

static cl_int release(cl_mem handle)
{
    struct list due = LIST_INITIALIZER(due), *outer = due_here;
    due_here = &due;
    cl_int status = record_program_release(&memory_class, handle);
    due_here = outer;
    list_for_each (struct callback, callback, &due, link)
        run(callback);
    return status;
}

void destructor_intercept(cl_icd_dispatch *table)
{
    table->clSetMemObjectDestructorCallback = set_destructor;
    table->clReleaseMemObject = release;
}
