#include "preload/opencl/remote/arguments.h"

#include "common/array.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/memory.h"
#include "preload/opencl/remote/session.h"

static size_t count_of(cl_kernel kernel)
{
    return kernel->description->n_parameters;
}

static Wire__Parameter__Kind kind_of(cl_kernel kernel, size_t index)
{
    return kernel->description->parameters[index]->kind;
}

enum remote_argument remote_kernel_argument(cl_kernel kernel, cl_uint index)
{
    switch (index < count_of(kernel) ? kind_of(kernel, index) : WIRE__PARAMETER__KIND__UNKNOWN) {
    case WIRE__PARAMETER__KIND__VALUE:
        return REMOTE_ARGUMENT_VALUE;
    case WIRE__PARAMETER__KIND__LOCAL:
        return REMOTE_ARGUMENT_LOCAL;
    case WIRE__PARAMETER__KIND__SAMPLER:
        return REMOTE_ARGUMENT_SAMPLER;
    case WIRE__PARAMETER__KIND__CONSTANT:
    case WIRE__PARAMETER__KIND__READ_IMAGE:
        return REMOTE_ARGUMENT_READ_MEMORY;
    case WIRE__PARAMETER__KIND__GLOBAL:
        return info_number(
                   INFO_FIND(kernel->description->parameters[index], CL_KERNEL_ARG_TYPE_QUALIFIER),
                   0) & CL_KERNEL_ARG_TYPE_CONST
                   ? REMOTE_ARGUMENT_CONST_MEMORY
                   : REMOTE_ARGUMENT_MEMORY;
    case WIRE__PARAMETER__KIND__WRITE_IMAGE:
    case WIRE__PARAMETER__KIND__READ_WRITE_IMAGE:
        return REMOTE_ARGUMENT_MEMORY;
    default:
        return REMOTE_ARGUMENT_OTHER;
    }
}

/* Each of `object` and `value` may be NULL. */
static cl_int store(struct argument *argument, struct object *object, const void *value,
                    size_t size)
{
    if (argument->set && argument->object == object && argument->size == size &&
        (!value || memcmp(argument->value, value, size) == 0))
        return CL_SUCCESS;
    if (value) {
        if (ARRAY_RESERVE(argument->value, argument->capacity, size) < 0)
            return CL_OUT_OF_HOST_MEMORY;
        memcpy(argument->value, value, size);
    }
    object_pin(object);
    object_unpin(argument->object);
    argument->object = object;
    argument->size = size;
    argument->set = true;
    argument->sent = false;
    return CL_SUCCESS;
}

struct argument *arguments_copy(cl_kernel kernel)
{
    struct argument *copy = calloc(count_of(kernel) + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count_of(kernel); i++) {
        const struct argument *own = &kernel->arguments[i];
        if (own->set && store(&copy[i], own->object, own->value, own->size) != CL_SUCCESS)
            arguments_free(kernel, TAKE(copy));
    }
    return copy;
}

void arguments_free(cl_kernel kernel, struct argument *arguments)
{
    for (size_t i = 0; arguments && i < count_of(kernel); i++) {
        object_unpin(arguments[i].object);
        free(arguments[i].value);
    }
    free(arguments);
}

void arguments_visit(cl_kernel kernel, const struct argument *arguments, void (*function)(void *))
{
    for (size_t i = 0; i < count_of(kernel); i++)
        function(arguments[i].object);
}

cl_int arguments_check(cl_kernel kernel, cl_device_id device)
{
    for (size_t i = 0; i < count_of(kernel); i++) {
        struct object *object = kernel->arguments[i].object;
        if (!kernel->arguments[i].set || (object && object->kind == OBJECT_DEAD))
            return CL_INVALID_KERNEL_ARGS;
        if (object && object->kind == OBJECT_MEMORY && device->alignment &&
            ((cl_mem)object)->shape.offset % device->alignment)
            return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    }
    return CL_SUCCESS;
}

uint64_t arguments_local_memory(cl_kernel kernel, uint64_t own)
{
    for (size_t i = 0; i < count_of(kernel); i++)
        if (kind_of(kernel, i) == WIRE__PARAMETER__KIND__LOCAL &&
            __builtin_add_overflow(own, kernel->arguments[i].size, &own))
            return UINT64_MAX;
    return own;
}

static void encode(const struct argument *argument, Wire__Parameter__Kind kind,
                   Wire__Argument *encoded)
{
    switch (kind) {
    case WIRE__PARAMETER__KIND__VALUE:
        encoded->kind_case = WIRE__ARGUMENT__KIND_VALUE;
        encoded->value = (ProtobufCBinaryData){argument->size, argument->value};
        break;
    case WIRE__PARAMETER__KIND__LOCAL:
        encoded->kind_case = WIRE__ARGUMENT__KIND_LOCAL_SIZE;
        encoded->local_size = argument->size;
        break;
    case WIRE__PARAMETER__KIND__SAMPLER:
        encoded->kind_case = WIRE__ARGUMENT__KIND_SAMPLER;
        encoded->sampler = argument->object->name;
        break;
    default:
        encoded->kind_case = WIRE__ARGUMENT__KIND_MEMORY;
        encoded->memory = argument->object ? argument->object->name : 0;
    }
}

void arguments_encode(cl_kernel kernel, struct argument *arguments, Wire__Launch *launch)
{
    launch->arguments = kernel->encoded_pointers;
    for (size_t i = 0; i < count_of(kernel); i++) {
        if (arguments[i].sent)
            continue;
        Wire__Argument *encoded = launch->arguments[launch->n_arguments++] = &kernel->encoded[i];
        wire__argument__init(encoded);
        encoded->index = (uint32_t)i;
        encode(&arguments[i], kind_of(kernel, i), encoded);
        kernel->arguments[i].sent = arguments == kernel->arguments;
    }
}

void arguments_resend(cl_kernel kernel)
{
    for (size_t i = 0; i < count_of(kernel); i++)
        kernel->arguments[i].sent = false;
}

static cl_int check_memory(cl_kernel kernel, Wire__Parameter__Kind kind, cl_mem memory)
{
    bool buffer = kind == WIRE__PARAMETER__KIND__GLOBAL || kind == WIRE__PARAMETER__KIND__CONSTANT;
    if (!memory && buffer)
        return CL_SUCCESS;
    const struct shape *shape = memory_shape(memory);
    if (!shape || memory->object.context != kernel->object.context ||
        shape_is_image(shape) == buffer)
        return CL_INVALID_MEM_OBJECT;
    if ((kind == WIRE__PARAMETER__KIND__READ_IMAGE && (shape->flags & CL_MEM_WRITE_ONLY)) ||
        (kind == WIRE__PARAMETER__KIND__WRITE_IMAGE && (shape->flags & CL_MEM_READ_ONLY)))
        return CL_INVALID_ARG_VALUE;
    return CL_SUCCESS;
}

static cl_int set_object(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    Wire__Parameter__Kind kind = kind_of(kernel, index);
    if (!value && kind != WIRE__PARAMETER__KIND__GLOBAL && kind != WIRE__PARAMETER__KIND__CONSTANT)
        return CL_INVALID_ARG_VALUE;
    if (size != sizeof(void *))
        return CL_INVALID_ARG_SIZE;
    struct object *object = NULL;
    if (value)
        memcpy(&object, value, size);

    cl_int status = CL_SUCCESS;
    if (kind != WIRE__PARAMETER__KIND__SAMPLER)
        status = check_memory(kernel, kind, (cl_mem)object);
    else if (!object_is(object, OBJECT_SAMPLER) || object->context != kernel->object.context)
        status = CL_INVALID_SAMPLER;
    return status == CL_SUCCESS ? store(&kernel->arguments[index], object, NULL, 0) : status;
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    size_t expected = kernel->description->parameters[index]->size;
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (expected ? size != expected : size == 0 || size > MIB)
        return CL_INVALID_ARG_SIZE;
    return store(&kernel->arguments[index], NULL, value, size);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= count_of(kernel))
        return CL_INVALID_ARG_INDEX;
    SESSION_GUARD(kernel->object.session);
    switch (remote_kernel_argument(kernel, index)) {
    case REMOTE_ARGUMENT_VALUE:
        return set_value(kernel, index, size, value);
    case REMOTE_ARGUMENT_LOCAL:
        if (value)
            return CL_INVALID_ARG_VALUE;
        return size ? store(&kernel->arguments[index], NULL, NULL, size) : CL_INVALID_ARG_SIZE;
    case REMOTE_ARGUMENT_OTHER:
        return CL_INVALID_ARG_VALUE;
    default:
        return set_object(kernel, index, size, value);
    }
}

void arguments_install(cl_icd_dispatch *table)
{
    table->clSetKernelArg = set_argument;
}
