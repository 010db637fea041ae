#include "preload/opencl/router/mirror.h"

#include "preload/opencl/router/context.h"

void mirrors_init(struct mirrors *mirrors)
{
    *mirrors = (struct mirrors){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t server = 0; server < REMOTE_MOST_SERVERS; server++) {
        mirrors->on[server].server = server;
        list_init(&mirrors->on[server].twins);
    }
}

void mirrors_free(struct mirrors *mirrors)
{
    for (size_t server = 0; server < REMOTE_MOST_SERVERS; server++)
        mirror_close(mirrors, &mirrors->on[server]);
    pthread_mutex_destroy(&mirrors->lock);
}

static bool is_departing(const struct mirror *mirror)
{
    enum remote_state state = remote_session_state(mirror->session);
    return state == REMOTE_DRAINING || state == REMOTE_LOST;
}

struct mirror *mirror_open(struct context *context, size_t server)
{
    static atomic_ulong opened;
    struct mirror *mirror = &context->mirrors.on[server];
    if (mirror->session)
        return is_departing(mirror) ? NULL : mirror;
    struct remote_session *session = remote_pool_session(router.pool, server);
    if (!session)
        return NULL;
    mirror->device = remote_session_device(session);
    mirror->context = remote_driver()->clCreateContext(NULL, 1, &mirror->device, NULL, NULL, NULL);
    if (!mirror->context) {
        remote_session_release(session);
        return NULL;
    }
    remote_keep_output(mirror->context);
    mirror->session = session;
    mirror->id = ++opened;
    return mirror;
}

struct mirror *mirror_if_ready(struct context *context, size_t server)
{
    pthread_mutex_lock(&context->mirrors.lock);
    struct mirror *mirror = mirror_open(context, server);
    pthread_mutex_unlock(&context->mirrors.lock);
    return mirror && remote_session_state(mirror->session) == REMOTE_READY ? mirror : NULL;
}

struct mirror *mirrors_find_departing(struct mirrors *mirrors, bool *any_open)
{
    struct mirror *found = NULL;
    pthread_mutex_lock(&mirrors->lock);
    for (struct mirror *mirror = mirrors->on; mirror < mirrors->on + REMOTE_MOST_SERVERS;
         mirror++) {
        if (mirror->session && any_open)
            *any_open = true;
        if (mirror->session && is_departing(mirror))
            found = mirror;
    }
    pthread_mutex_unlock(&mirrors->lock);
    return found;
}

bool mirror_start(struct mirror *mirror)
{
    if (!mirror->queue) {
        mirror->traits = traits_read(remote_driver(), mirror->device);
        mirror->queue = remote_driver()->clCreateCommandQueue(mirror->context, mirror->device,
                                                              CL_QUEUE_PROFILING_ENABLE, NULL);
    }
    return mirror->queue != NULL;
}

bool mirror_works(const struct mirror *mirror)
{
    return remote_session_state(mirror->session) != REMOTE_LOST;
}

static void empty_twin(struct twin *twin)
{
    if (!twin->handle)
        return;
    const cl_icd_dispatch *driver = remote_driver();
    switch (twin->kind) {
    case TWIN_MEMORY:
        driver->clReleaseMemObject(twin->handle);
        break;
    case TWIN_SAMPLER:
        driver->clReleaseSampler(twin->handle);
        break;
    case TWIN_PROGRAM:
        driver->clReleaseProgram(twin->handle);
        break;
    case TWIN_KERNEL:
        driver->clReleaseKernel(twin->handle);
        break;
    }
    list_remove(&twin->link);
    twin->handle = NULL;
    twin->mirror = NULL;
}

void mirror_drop_memory(struct mirrors *mirrors, struct mirror *mirror)
{
    pthread_mutex_lock(&mirrors->lock);
    list_for_each (struct twin, twin, &mirror->twins, link) {
        if (twin->kind == TWIN_MEMORY)
            empty_twin(twin);
    }
    pthread_mutex_unlock(&mirrors->lock);
}

void mirror_close(struct mirrors *mirrors, struct mirror *mirror)
{
    pthread_mutex_lock(&mirrors->lock);
    list_for_each (struct twin, twin, &mirror->twins, link)
        empty_twin(twin);
    if (mirror->queue)
        remote_driver()->clReleaseCommandQueue(TAKE(mirror->queue));
    if (mirror->context)
        remote_driver()->clReleaseContext(TAKE(mirror->context));
    remote_session_release(TAKE(mirror->session));
    pthread_mutex_unlock(&mirrors->lock);
}

void twin_set(struct mirror *mirror, struct twin *twin, enum twin_kind kind, void *handle)
{
    if (!handle)
        return;
    twin->handle = handle;
    twin->mirror = mirror;
    twin->kind = kind;
    list_append(&mirror->twins, &twin->link);
}

void twin_replace(struct mirrors *mirrors, struct mirror *mirror, struct twin *twin,
                  enum twin_kind kind, void *handle)
{
    pthread_mutex_lock(&mirrors->lock);
    empty_twin(twin);
    twin_set(mirror, twin, kind, handle);
    pthread_mutex_unlock(&mirrors->lock);
}

void twin_drop(struct mirrors *mirrors, struct twin *twin)
{
    twin_replace(mirrors, NULL, twin, TWIN_MEMORY, NULL);
}
