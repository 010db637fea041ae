#include "preload/opencl/icd/arguments.h"

#include <pthread.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/icd/device.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/kernel.h"
#include "preload/opencl/icd/memory.h"
#include "preload/opencl/icd/queue.h"

static size_t count_of(cl_kernel kernel)
{
    return kernel->description->n_parameters;
}

static Wire__Parameter__Kind kind_of(cl_kernel kernel, size_t index)
{
    return kernel->description->parameters[index]->kind;
}

static enum parameter_use use_of(cl_kernel kernel, size_t index)
{
    return description_parameter_use(kernel->description->parameters[index]);
}

static cl_int store(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    pthread_mutex_lock(&kernel->engine->lock);
    int result = kernel_set_argument(kernel->engine, index, size, value, false);
    pthread_mutex_unlock(&kernel->engine->lock);
    return result < 0 ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

uint64_t arguments_local_memory(cl_kernel kernel, uint64_t own)
{
    for (size_t i = 0; i < count_of(kernel); i++)
        if (kind_of(kernel, i) == WIRE__PARAMETER__KIND__LOCAL &&
            __builtin_add_overflow(own, kernel->engine->slots[i].argument.size, &own))
            return UINT64_MAX;
    return own;
}

static cl_int check_memory(cl_kernel kernel, Wire__Parameter__Kind kind, cl_mem memory)
{
    bool buffer = kind == WIRE__PARAMETER__KIND__GLOBAL || kind == WIRE__PARAMETER__KIND__CONSTANT;
    if (!memory && buffer)
        return CL_SUCCESS;
    const struct shape *shape = icd_memory_shape(memory);
    if (!shape || memory->handle.context != kernel->handle.context ||
        shape_is_image(shape) == buffer)
        return CL_INVALID_MEM_OBJECT;
    if ((kind == WIRE__PARAMETER__KIND__READ_IMAGE && (shape->flags & CL_MEM_WRITE_ONLY)) ||
        (kind == WIRE__PARAMETER__KIND__WRITE_IMAGE && (shape->flags & CL_MEM_READ_ONLY)))
        return CL_INVALID_ARG_VALUE;
    return CL_SUCCESS;
}

static cl_int check_object(cl_kernel kernel, cl_uint index, struct handle *object)
{
    if (kind_of(kernel, index) != WIRE__PARAMETER__KIND__SAMPLER)
        return check_memory(kernel, kind_of(kernel, index), (cl_mem)object);
    return handle_is(object, HANDLE_SAMPLER) && object->context == kernel->handle.context
               ? CL_SUCCESS
               : CL_INVALID_SAMPLER;
}

static cl_int bind_argument(struct job *job, cl_kernel kernel, cl_uint index)
{
    const struct argument *argument = &job->arguments[index];
    if (!argument->serial)
        return CL_INVALID_KERNEL_ARGS;
    enum parameter_use use = use_of(kernel, index);
    void *handle =
        use == PARAMETER_VALUE || use == PARAMETER_LOCAL ? NULL : *(void **)argument->value;
    if (!handle)
        return CL_SUCCESS;
    AUTO_RELEASE struct object *object = object_find(NULL, handle);
    if (!object || check_object(kernel, index, handle) != CL_SUCCESS)
        return CL_INVALID_KERNEL_ARGS;
    if (object->class->kind == OBJECT_MEMORY &&
        ((struct memory *)object)->shape.offset % icd_queue_of(job)->device->alignment)
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    job_bind_argument(job, index, object);
    return CL_SUCCESS;
}

cl_int arguments_create_launch(cl_command_queue queue, const struct command *command,
                               struct job **job)
{
    cl_kernel kernel = command->launch.kernel;
    pthread_mutex_lock(&kernel->engine->lock);
    *job = job_create_launch(&queue->engine, command, kernel->engine);
    bool fits =
        arguments_local_memory(kernel, kernel->own_local_memory) <= queue->device->local_memory;
    pthread_mutex_unlock(&kernel->engine->lock);

    cl_int status = *job ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; status == CL_SUCCESS && i < count_of(kernel); i++)
        status = bind_argument(*job, kernel, i);
    if (status == CL_SUCCESS && !fits)
        status = CL_OUT_OF_RESOURCES;
    if (status != CL_SUCCESS && *job)
        job_free(TAKE(*job));
    return status;
}

static cl_int set_object(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    Wire__Parameter__Kind kind = kind_of(kernel, index);
    if (!value && kind != WIRE__PARAMETER__KIND__GLOBAL && kind != WIRE__PARAMETER__KIND__CONSTANT)
        return CL_INVALID_ARG_VALUE;
    if (size != sizeof(void *))
        return CL_INVALID_ARG_SIZE;
    struct handle *object = NULL;
    if (value)
        memcpy(&object, value, size);
    cl_int status = check_object(kernel, index, object);
    return status == CL_SUCCESS ? store(kernel, index, size, &object) : status;
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    size_t expected = kernel->description->parameters[index]->size;
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (expected ? size != expected : size == 0 || size > MIB)
        return CL_INVALID_ARG_SIZE;
    return store(kernel, index, size, value);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!handle_is(kernel, HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= count_of(kernel))
        return CL_INVALID_ARG_INDEX;
    switch (use_of(kernel, index)) {
    case PARAMETER_VALUE:
        return set_value(kernel, index, size, value);
    case PARAMETER_LOCAL:
        if (value)
            return CL_INVALID_ARG_VALUE;
        return size ? store(kernel, index, size, NULL) : CL_INVALID_ARG_SIZE;
    case PARAMETER_OTHER:
        return CL_INVALID_ARG_VALUE;
    default:
        return set_object(kernel, index, size, value);
    }
}

void arguments_install(cl_icd_dispatch *table)
{
    table->clSetKernelArg = set_argument;
}
