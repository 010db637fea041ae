/* Memory objects' destructor callbacks. One may call OpenCL and wait for the turn, so it must run
 * neither on a thread of the driver, for which the turn's holder waits, nor on that holder. */
#include <stdlib.h>

#include "common/list.h"
#include "common/macros.h"
#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/memory.h"

typedef void CL_CALLBACK destructor_callback(cl_mem, void *);

struct destructor {
    struct callback callback;
    cl_mem handle;
    destructor_callback *notify;
    void *data;
};

static void run(struct callback *callback)
{
    AUTO_FREE struct destructor *destructor = CONTAINER_OF(callback, struct destructor, callback);
    destructor->notify(destructor->handle, destructor->data);
}

static void CL_CALLBACK hand_on(UNUSED cl_mem handle, void *data)
{
    struct destructor *destructor = data;
    callback_post_destructor(&destructor->callback);
}

static cl_int set_destructor(cl_mem handle, destructor_callback *notify, void *data)
{
    AUTO_RELEASE struct memory *memory = memory_find(handle);
    if (!memory || !notify || !engine.pool)
        return local_driver.clSetMemObjectDestructorCallback(handle, notify, data);
    struct destructor *destructor = callback_start() == 0 ? malloc(sizeof *destructor) : NULL;
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    *destructor = (struct destructor){{.run = run}, handle, notify, data};
    memory->root->has_destructor = true;
    cl_int status = local_driver.clSetMemObjectDestructorCallback(handle, hand_on, destructor);
    if (status != CL_SUCCESS)
        free(destructor);
    return status;
}

static cl_int release(cl_mem handle)
{
    struct list due, *outer = callback_begin_release(&due);
    cl_int status = object_program_release(&memory_class, handle);
    callback_end_release(outer);
    return status;
}

void destructor_intercept(cl_icd_dispatch *table)
{
    table->clSetMemObjectDestructorCallback = set_destructor;
    table->clReleaseMemObject = release;
}
