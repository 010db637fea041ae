/* User events stay the local driver's. While one is unset, waiting for its context's work could
 * mean waiting for the program, so nothing in that context is held or offloaded. */
#include <pthread.h>

#include "preload/opencl/api/callback.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/layer/event.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"

static void count_unset(cl_context owner, int step, bool failed)
{
    AUTO_RELEASE struct context *context = context_find(owner);
    if (!context)
        return;
    /* What a failure does to the commands behind it is up to the driver. */
    if (failed)
        context_stay_local(context, REASON_USER_EVENT);
    pthread_mutex_lock(&context->lock);
    context->unset_user_events += (unsigned)step;
    pthread_mutex_unlock(&context->lock);
}

static cl_event create(cl_context context, cl_int *error)
{
    cl_event handle = local_driver.clCreateUserEvent(context, error);
    if (handle)
        count_unset(context, 1, false);
    return handle;
}

static cl_int set_status(cl_event handle, cl_int value)
{
    if (event_from_handle(handle))
        return CL_INVALID_EVENT;
    /* Asked first, as setting it may let another thread release it. */
    cl_context context = NULL;
    local_driver.clGetEventInfo(handle, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    cl_int status = local_driver.clSetUserEventStatus(handle, value);
    if (status == CL_SUCCESS)
        count_unset(context, -1, value < 0);
    callback_catch_up();
    return status;
}

void user_event_intercept(cl_icd_dispatch *table)
{
    table->clCreateUserEvent = create;
    table->clSetUserEventStatus = set_status;
}
