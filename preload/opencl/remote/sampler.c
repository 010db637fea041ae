/* Samplers. */
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/session.h"

/* In the order of their property names, which are consecutive. */
enum {
    NORMALIZED,
    ADDRESSING,
    FILTER,
    MODE_COUNT
};

struct _cl_sampler {
    struct object object;
    cl_uint modes[MODE_COUNT];
    cl_sampler_properties properties[2 * MODE_COUNT + 1];
    size_t property_count;
};

static cl_sampler create(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                         cl_filter_mode filter, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    bool repeats = addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT;
    if (normalized > CL_TRUE || (repeats && !normalized) || addressing < CL_ADDRESS_NONE ||
        addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return object_result(NULL, CL_INVALID_VALUE, status_out);

    SESSION_GUARD(context->object.session);
    cl_sampler sampler = object_create(OBJECT_SAMPLER, sizeof *sampler, context, NULL);
    if (!sampler)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    Wire__CreateSampler message = WIRE__CREATE_SAMPLER__INIT;
    message.context = context->object.name;
    message.normalized_coordinates = normalized != CL_FALSE;
    message.addressing_mode = sampler->modes[ADDRESSING] = addressing;
    message.filter_mode = sampler->modes[FILTER] = filter;
    sampler->modes[NORMALIZED] = normalized;
    cl_int status = context_announce(
        sampler, &WIRE_COMMAND(CREATE_SAMPLER, create_sampler, &message), &message.id);
    return object_result(sampler, status, status_out);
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
            return object_result(NULL, CL_INVALID_VALUE, status_out);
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
    if (!object_is(sampler, OBJECT_SAMPLER))
        return CL_INVALID_SAMPLER;
    SESSION_GUARD(sampler->object.session);
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT:
        return QUERY_VALUE(query, cl_context, sampler->object.context);
    case CL_SAMPLER_NORMALIZED_COORDS:
    case CL_SAMPLER_ADDRESSING_MODE:
    case CL_SAMPLER_FILTER_MODE:
        return QUERY_VALUE(query, cl_uint, sampler->modes[name - CL_SAMPLER_NORMALIZED_COORDS]);
    case CL_SAMPLER_PROPERTIES:
        return query_bytes(query, sampler->properties,
                           sampler->property_count * sizeof *sampler->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int retain(cl_sampler sampler)
{
    return object_retain(sampler, OBJECT_SAMPLER);
}

static cl_int release(cl_sampler sampler)
{
    return object_release(sampler, OBJECT_SAMPLER);
}

void sampler_install(cl_icd_dispatch *table)
{
    table->clCreateSampler = create;
    table->clCreateSamplerWithProperties = create_with_properties;
    table->clGetSamplerInfo = get_info;
    table->clRetainSampler = retain;
    table->clReleaseSampler = release;
}
