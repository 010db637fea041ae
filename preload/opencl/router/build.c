#include "preload/opencl/router/build.h"

#include "common/log.h"
#include "preload/opencl/router/pin.h"

#include <errno.h>

struct build *build_create(struct context *context, struct recipe *recipe, enum reason obstacle)
{
    struct build *build = calloc(1, sizeof *build);
    if (!build) {
        recipe_release(recipe);
        return NULL;
    }
    build->references = 1;
    build->context = context;
    build->recipe = recipe;
    if (!recipe)
        build->obstacle = obstacle;
    else if (!(build->habits = habits_find(recipe)))
        build->obstacle = REASON_NO_MEMORY;
    else if (habits_of(build->habits, NULL) & HABIT_STATE)
        build->obstacle = REASON_PROGRAM_STATE;
    build->may_print = recipe && recipe_may_print(recipe);
    return build;
}

struct build *build_retain(struct build *build)
{
    if (build)
        build->references++;
    return build;
}

void build_release(struct build *build)
{
    if (!build || --build->references > 0)
        return;
    for (size_t server = 0; server < REMOTE_MOST_SERVERS; server++)
        twin_drop(&build->context->mirrors, &build->twins[server]);
    habits_free(build->habits);
    recipe_release(build->recipe);
    free(build);
}

/* Needs the mirrors' lock. */
static enum reason refusal(const struct build *build, const struct mirror *mirror)
{
    return build->refusals[mirror->server].mirror == mirror->id
               ? build->refusals[mirror->server].reason
               : REASON_NONE;
}

/* Needs the mirrors' lock. */
static bool is_started(const struct build *build, const struct mirror *mirror)
{
    return build->twins[mirror->server].handle || refusal(build, mirror);
}

/* Pins without the mirrors' lock, as the local compiler may take long. */
static int pin(struct build *build, const struct mirror *mirror, bool may_ask,
               struct recipe **pinned)
{
    struct context *context = build->context;
    struct pin_request request = {context, habits_of(build->habits, NULL), .may_ask = may_ask};
    AUTO_FREE char *extensions = NULL;
    if (remote_session_state(mirror->session) == REMOTE_READY) {
        extensions = strdup(remote_device_extensions(mirror->device));
        request.skips_c_2 = remote_device_skips_c_2(mirror->device);
        request.is_alike =
            traits_read(remote_driver(), mirror->device).driver == context->traits.driver;
    }
    request.extensions = extensions;
    pthread_mutex_unlock(&context->mirrors.lock);
    int result = pin_recipe(&request, build->recipe, pinned);
    pthread_mutex_lock(&context->mirrors.lock);
    return result;
}

static bool start(struct build *build, size_t server, bool may_ask)
{
    struct mirrors *mirrors = &build->context->mirrors;
    if (build->obstacle)
        return false;
    pthread_mutex_lock(&mirrors->lock);
    struct mirror *mirror = mirror_open(build->context, server);
    struct recipe *pinned = NULL;
    uint64_t id = mirror ? mirror->id : 0;
    int result = mirror && !is_started(build, mirror) ? pin(build, mirror, may_ask, &pinned) : 0;
    if (result == -EAGAIN) {
        build->wanted_on |= 1u << server;
    } else if (result == -ENOTSUP || result == -ENOMEM) {
        build->refusals[server].mirror = id;
        build->refusals[server].reason = result == -ENOMEM ? REASON_NO_MEMORY : REASON_COMPILER;
    } else if (pinned && mirror->session && mirror->id == id && !is_started(build, mirror)) {
        twin_set(mirror, &build->twins[server], TWIN_PROGRAM,
                 remote_build(mirror->context, pinned));
    }
    pthread_mutex_unlock(&mirrors->lock);
    recipe_release(pinned);
    return mirror != NULL;
}

bool build_start(struct build *build, size_t server)
{
    return start(build, server, true);
}

void build_want(struct build *build, size_t server)
{
    if (!(build->wanted_on & 1u << server))
        start(build, server, false);
}

void build_resume(struct build *build)
{
    for (size_t server = 0; build->wanted_on && server < REMOTE_MOST_SERVERS; server++) {
        if (build->wanted_on & 1u << server)
            build_start(build, server);
        build->wanted_on &= ~(1u << server);
    }
}

bool build_is_done(struct build *build, size_t server)
{
    struct mirrors *mirrors = &build->context->mirrors;
    cl_build_status status = CL_BUILD_IN_PROGRESS;
    pthread_mutex_lock(&mirrors->lock);
    if (mirrors->on[server].session && refusal(build, &mirrors->on[server]))
        status = CL_BUILD_ERROR;
    else if (build->twins[server].handle)
        remote_driver()->clGetProgramBuildInfo(build->twins[server].handle,
                                               mirrors->on[server].device, CL_PROGRAM_BUILD_STATUS,
                                               sizeof status, &status, NULL);
    pthread_mutex_unlock(&mirrors->lock);
    return status != CL_BUILD_IN_PROGRESS;
}

static void log_failure(cl_program program, cl_device_id device, const char *name)
{
    size_t size = 0;
    if (!log_enabled(LOG_LEVEL_INFO))
        return;
    remote_driver()->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    AUTO_FREE char *text = calloc(1, size + 1);
    if (text)
        remote_driver()->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text,
                                               NULL);
    log_info("the server could not build kernel \"%s\": %s", name, text ? text : "");
}

cl_kernel build_create_kernel(struct build *build, struct mirror *mirror, struct kernel_on here,
                              const char *name, enum reason *reason)
{
    build_start(build, mirror->server);
    pthread_mutex_lock(&build->context->mirrors.lock);
    cl_program program = build->twins[mirror->server].handle;
    *reason = refusal(build, mirror);
    pthread_mutex_unlock(&build->context->mirrors.lock);
    cl_kernel kernel = program ? remote_driver()->clCreateKernel(program, name, NULL) : NULL;
    if (!kernel) {
        *reason = *reason ? *reason : REASON_BUILD_REFUSED;
        if (program && mirror_works(mirror))
            log_failure(program, mirror->device, name);
        return NULL;
    }
    *reason = traits_compare(habits_of(build->habits, name), build->recipe->options, here,
                             (struct kernel_on){kernel, mirror->device, &mirror->traits});
    if (*reason)
        remote_driver()->clReleaseKernel(TAKE(kernel));
    return kernel;
}
