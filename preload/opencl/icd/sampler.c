/* Samplers. */
#include <stdlib.h>
#include <string.h>

#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/state/sampler.h"

/* In the order of their property names, which are consecutive. */
enum {
    NORMALIZED,
    ADDRESSING,
    FILTER,
    MODE_COUNT
};

struct _cl_sampler {
    struct handle handle;

    cl_sampler_properties properties[2 * MODE_COUNT + 1];
    size_t property_count;
    struct sampler engine;
};

static void destroy(struct object *object)
{
    object_release(sampler_finish((struct sampler *)object));
    free(object->handle);
}

static const struct object_class sampler_class = {OBJECT_SAMPLER, .destroy = destroy};

static void end(struct handle *handle)
{
    struct sampler *sampler = &((cl_sampler)handle)->engine;
    leftovers_add_sampler(sampler);
    object_release(sampler);
}

static cl_sampler create(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                         cl_filter_mode filter, cl_int *status_out)
{
    cl_int status = icd_context_check(context);
    if (status != CL_SUCCESS)
        return handle_result(NULL, status, status_out);
    bool repeats = addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT;
    if (normalized > CL_TRUE || (repeats && !normalized) || addressing < CL_ADDRESS_NONE ||
        addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return handle_result(NULL, CL_INVALID_VALUE, status_out);

    cl_sampler sampler = handle_create(HANDLE_SAMPLER, sizeof *sampler, context, end);
    if (!sampler)
        return handle_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    sampler->engine = (struct sampler){.context = object_retain(&context->engine),
                                       .normalized = normalized,
                                       .addressing = addressing,
                                       .filter = filter};
    object_register(&sampler->engine.object, &sampler_class, sampler);
    return handle_result(sampler, status, status_out);
}

static cl_sampler create_with_properties(cl_context context,
                                         const cl_sampler_properties *properties,
                                         cl_int *status_out)
{
    cl_uint modes[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool given[MODE_COUNT] = {false};
    size_t count = 0;
    for (; properties && properties[count]; count += 2) {
        cl_sampler_properties mode = properties[count] - CL_SAMPLER_NORMALIZED_COORDS;
        if (mode >= MODE_COUNT || given[mode] || properties[count + 1] > CL_UINT_MAX)
            return handle_result(NULL, CL_INVALID_VALUE, status_out);
        given[mode] = true;
        modes[mode] = (cl_uint)properties[count + 1];
    }
    cl_sampler sampler =
        create(context, modes[NORMALIZED], modes[ADDRESSING], modes[FILTER], status_out);
    if (sampler && properties) {
        sampler->property_count = count + 1;
        memcpy(sampler->properties, properties, sampler->property_count * sizeof *properties);
    }
    return sampler;
}

static cl_int get_info(cl_sampler sampler, cl_sampler_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(sampler, HANDLE_SAMPLER))
        return CL_INVALID_SAMPLER;

    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, sampler->handle.references);
    case CL_SAMPLER_CONTEXT:
        return QUERY_VALUE(query, cl_context, sampler->handle.context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return QUERY_VALUE(query, cl_bool, sampler->engine.normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return QUERY_VALUE(query, cl_addressing_mode, sampler->engine.addressing);
    case CL_SAMPLER_FILTER_MODE:
        return QUERY_VALUE(query, cl_filter_mode, sampler->engine.filter);
    case CL_SAMPLER_PROPERTIES:
        return query_bytes(query, sampler->properties,
                           sampler->property_count * sizeof *sampler->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int retain(cl_sampler sampler)
{
    return handle_retain(sampler, HANDLE_SAMPLER);
}

static cl_int release(cl_sampler sampler)
{
    return handle_release(sampler, HANDLE_SAMPLER);
}

void sampler_install(cl_icd_dispatch *table)
{
    table->clCreateSampler = create;
    table->clCreateSamplerWithProperties = create_with_properties;
    table->clGetSamplerInfo = get_info;
    table->clRetainSampler = retain;
    table->clReleaseSampler = release;
}
