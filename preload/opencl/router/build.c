#include "preload/opencl/router/build.h"

#include "common/log.h"
#include "preload/opencl/source/hazards.h"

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
    else if (hazards_keeps_state(recipe))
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
    recipe_release(build->recipe);
    free(build);
}

bool build_start(struct build *build, size_t server)
{
    struct mirrors *mirrors = &build->context->mirrors;
    if (build->obstacle)
        return false;
    pthread_mutex_lock(&mirrors->lock);
    struct mirror *mirror = mirror_open(build->context, server);
    if (mirror && !build->twins[server].handle)
        twin_set(mirror, &build->twins[server], TWIN_PROGRAM,
                 remote_build(mirror->context, build->recipe));
    pthread_mutex_unlock(&mirrors->lock);
    return mirror != NULL;
}

bool build_is_done(struct build *build, size_t server)
{
    struct mirrors *mirrors = &build->context->mirrors;
    cl_build_status status = CL_BUILD_IN_PROGRESS;
    pthread_mutex_lock(&mirrors->lock);
    if (build->twins[server].handle)
        remote_driver()->clGetProgramBuildInfo(build->twins[server].handle,
                                               mirrors->on[server].device, CL_PROGRAM_BUILD_STATUS,
                                               sizeof status, &status, NULL);
    pthread_mutex_unlock(&mirrors->lock);
    return status != CL_BUILD_IN_PROGRESS;
}

static struct device_traits read_traits(const cl_icd_dispatch *driver, cl_device_id device,
                                        const char *extensions)
{
    cl_uint bits = 0;
    cl_bool little_endian = CL_TRUE;
    driver->clGetDeviceInfo(device, CL_DEVICE_ADDRESS_BITS, sizeof bits, &bits, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_ENDIAN_LITTLE, sizeof little_endian, &little_endian,
                            NULL);
    return (struct device_traits){bits, little_endian, extensions};
}

static bool layout_differs(const struct build *build, cl_device_id local, cl_device_id remote)
{
    size_t size = 0;
    router.local.clGetDeviceInfo(local, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    AUTO_FREE char *extensions = calloc(1, size + 1);
    if (!extensions)
        return true;
    router.local.clGetDeviceInfo(local, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    struct device_traits here = read_traits(&router.local, local, extensions);
    struct device_traits there =
        read_traits(remote_driver(), remote, remote_device_extensions(remote));
    return hazards_layout_differs(build->recipe, &here, &there);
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

cl_kernel build_create_kernel(struct build *build, struct mirror *mirror, cl_device_id local_device,
                              const char *name, enum reason *reason)
{
    build_start(build, mirror->server);
    cl_program program = build->twins[mirror->server].handle;
    cl_kernel kernel = program ? remote_driver()->clCreateKernel(program, name, NULL) : NULL;
    if (!kernel) {
        *reason = REASON_BUILD_REFUSED;
        if (program && mirror_works(mirror))
            log_failure(program, mirror->device, name);
    } else if (layout_differs(build, local_device, mirror->device)) {
        *reason = REASON_LAYOUT;
        remote_driver()->clReleaseKernel(TAKE(kernel));
    }
    return kernel;
}
