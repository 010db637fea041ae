#include <stdlib.h>

#include "common/macros.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/sampler.h"

static cl_int retain_handle(void *handle)
{
    return local_driver.clRetainSampler(handle);
}

static cl_int release_handle(void *handle)
{
    return local_driver.clReleaseSampler(handle);
}

static void destroy(struct object *object)
{
    struct context *context = sampler_finish((struct sampler *)object);
    release_handle(object->handle);
    object_release(context);
    free(object);
}

const struct object_class sampler_class = {
    .kind = OBJECT_SAMPLER,
    .invalid = CL_INVALID_SAMPLER,
    .retain = retain_handle,
    .release = release_handle,
    .destroy = destroy,
};

static cl_sampler adopt(cl_sampler handle, cl_context owner, struct sampler draft, cl_int *error)
{
    AUTO_RELEASE struct context *context = handle ? context_find(owner) : NULL;
    if (!context)
        return handle;
    struct sampler *sampler = malloc(sizeof *sampler);
    if (!sampler)
        return object_fail(&sampler_class, handle, error);
    *sampler = draft;
    sampler->context = TAKE(context);
    object_register(&sampler->object, &sampler_class, handle);
    return handle;
}

static cl_sampler create(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                         cl_filter_mode filter, cl_int *error)
{
    struct sampler draft = {.normalized = normalized, .addressing = addressing, .filter = filter};
    return adopt(local_driver.clCreateSampler(context, normalized, addressing, filter, error),
                 context, draft, error);
}

static cl_sampler create_with_properties(cl_context context,
                                         const cl_sampler_properties *properties, cl_int *error)
{
    cl_sampler handle = local_driver.clCreateSamplerWithProperties(context, properties, error);
    struct sampler draft = {
        .normalized = CL_TRUE, .addressing = CL_ADDRESS_CLAMP, .filter = CL_FILTER_NEAREST};
    for (; handle && properties && properties[0]; properties += 2) {
        if (properties[0] == CL_SAMPLER_NORMALIZED_COORDS)
            draft.normalized = (cl_bool)properties[1];
        else if (properties[0] == CL_SAMPLER_ADDRESSING_MODE)
            draft.addressing = (cl_addressing_mode)properties[1];
        else if (properties[0] == CL_SAMPLER_FILTER_MODE)
            draft.filter = (cl_filter_mode)properties[1];
        else
            return handle; /* the engine does not know it, so its launches stay local */
    }
    return adopt(handle, context, draft, error);
}

static cl_int retain(cl_sampler handle)
{
    return object_program_retain(&sampler_class, handle);
}

static cl_int release(cl_sampler handle)
{
    return object_program_release(&sampler_class, handle);
}

void sampler_intercept(cl_icd_dispatch *table)
{
    table->clCreateSampler = create;
    table->clCreateSamplerWithProperties = create_with_properties;
    table->clRetainSampler = retain;
    table->clReleaseSampler = release;
}
