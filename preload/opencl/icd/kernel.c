#include "preload/opencl/icd/kernel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/icd/arguments.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/platform.h"
#include "preload/opencl/icd/program.h"
#include "preload/opencl/icd/queue.h"
#include "preload/opencl/place/build.h"

static void destroy(struct object *object)
{
    object_release(kernel_finish((struct kernel *)object));
    free(object);
}

static const struct object_class kernel_class = {.destroy = destroy};

static void end(struct handle *handle)
{
    cl_kernel kernel = (cl_kernel)handle;
    leftovers_add_kernel(kernel->engine);
    object_release(kernel->engine);
    kernel->program->kernel_count--;
    handle_drop(kernel->program);
    free(kernel);
}

static cl_kernel create(cl_program program, const Wire__Kernel *description, cl_int *status_out)
{
    cl_context context = program->handle.context;
    if (icd_context_is_lost(context))
        return handle_result(NULL, ERROR_SERVER_LOST, status_out);
    cl_kernel kernel = handle_create(HANDLE_KERNEL, sizeof *kernel, context, end);
    if (!kernel)
        return handle_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    handle_hold(program);
    program->kernel_count++;
    kernel->program = program;
    kernel->description = description;
    kernel->engine = kernel_allocate(&context->engine, build_retain(program->last.build),
                                     description->name, (cl_uint)description->n_parameters);
    if (kernel->engine)
        object_init(&kernel->engine->object, &kernel_class);
    return handle_result(kernel, kernel->engine ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

static cl_int not_executable(cl_program program)
{
    return icd_context_is_lost(program->handle.context) ? ERROR_SERVER_LOST
                                                        : CL_INVALID_PROGRAM_EXECUTABLE;
}

static cl_kernel create_by_name(cl_program program, const char *name, cl_int *status_out)
{
    if (!handle_is(program, HANDLE_PROGRAM))
        return handle_result(NULL, CL_INVALID_PROGRAM, status_out);
    if (!name)
        return handle_result(NULL, CL_INVALID_VALUE, status_out);
    ICD_GUARD;
    const Wire__Built *built = program_executable(program);
    if (!built)
        return handle_result(NULL, not_executable(program), status_out);
    const Wire__Kernel *description = description_find_kernel(built, name);
    return description ? create(program, description, status_out)
                       : handle_result(NULL, CL_INVALID_KERNEL_NAME, status_out);
}

static cl_int create_all(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    if (!handle_is(program, HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    ICD_GUARD;
    const Wire__Built *built = program_executable(program);
    if (!built)
        return not_executable(program);
    if (kernels && room < built->n_kernels)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < built->n_kernels; i++) {
        cl_int status;
        kernels[i] = create(program, built->kernels[i], &status);
        if (!kernels[i]) {
            while (i)
                handle_drop(kernels[--i]);
            return status;
        }
    }
    if (count)
        *count = (cl_uint)built->n_kernels;
    return CL_SUCCESS;
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status_out)
{
    if (!handle_is(kernel, HANDLE_KERNEL))
        return handle_result(NULL, CL_INVALID_KERNEL, status_out);
    cl_int status;
    cl_kernel clone = create(kernel->program, kernel->description, &status);
    pthread_mutex_lock(&kernel->engine->lock);
    for (cl_uint i = 0; clone && i < kernel->engine->argument_count; i++) {
        const struct argument *argument = &kernel->engine->slots[i].argument;
        if (argument->serial &&
            kernel_set_argument(clone->engine, i, argument->size, argument->value, false) < 0)
            status = CL_OUT_OF_HOST_MEMORY;
    }
    pthread_mutex_unlock(&kernel->engine->lock);
    return handle_result(clone, status, status_out);
}

/* Returns NULL if the kernel was not built for the device. */
static const Wire__KernelOnDevice *on_device(cl_kernel kernel, cl_device_id device)
{
    int position = program_position(kernel->program, device);
    return position < 0 ? NULL : kernel->description->devices[position];
}

/* Only OpenCL C 2.0 and later allow a last work-group that is smaller than the others. */
static bool allows_non_uniform_groups(cl_kernel kernel, cl_device_id device)
{
    const char *options = kernel->program->last.options;
    const Wire__Info *support =
        INFO_FIND(device->description, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
    if ((support && !info_number(support, 0)) || strstr(options, "-cl-uniform-work-group-size"))
        return false;
    /* Without source, the options that counted are not known, and the server must decide. */
    return kernel->program->origin != PROGRAM_SOURCE || strstr(options, "-cl-std=CL2") ||
           strstr(options, "-cl-std=CL3");
}

static cl_int find_limits(cl_kernel kernel, cl_device_id device)
{
    const Wire__KernelOnDevice *found = on_device(kernel, device);
    if (!found)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    kernel->limits = description_limits(device->description, found);
    kernel->limits.non_uniform_groups = allows_non_uniform_groups(kernel, device);
    kernel->own_local_memory = info_number(INFO_FIND(found, CL_KERNEL_LOCAL_MEM_SIZE), 0);
    kernel->device = device;
    return CL_SUCCESS;
}

cl_int kernel_check_launch(cl_command_queue queue, const struct command *command,
                           bool *is_tentative)
{
    cl_kernel kernel = command->launch.kernel;
    if (!handle_is(kernel, HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->handle.context != queue->handle.context)
        return CL_INVALID_CONTEXT;
    pthread_mutex_lock(&kernel->engine->lock);
    cl_int status =
        kernel->device == queue->device ? CL_SUCCESS : find_limits(kernel, queue->device);
    struct launch_limits limits = kernel->limits;
    pthread_mutex_unlock(&kernel->engine->lock);

    if (status == CL_SUCCESS)
        status = validate_launch(command, &limits);
    limits.work_group_size = SIZE_MAX;
    *is_tentative =
        status == CL_INVALID_WORK_GROUP_SIZE && validate_launch(command, &limits) == CL_SUCCESS;
    return *is_tentative ? CL_SUCCESS : status;
}

void kernel_took_group(const struct launch *launch)
{
    pthread_mutex_lock(&launch->kernel->engine->lock);
    launch->kernel->limits.work_group_size = launch->local[0] * launch->local[1] * launch->local[2];
    pthread_mutex_unlock(&launch->kernel->engine->lock);
}

static cl_int get_info(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(kernel, HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return query_text(query, kernel->description->name);
    case CL_KERNEL_NUM_ARGS:
        return QUERY_VALUE(query, cl_uint, (cl_uint)kernel->description->n_parameters);
    case CL_KERNEL_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, kernel->handle.references);
    case CL_KERNEL_CONTEXT:
        return QUERY_VALUE(query, cl_context, kernel->handle.context);
    case CL_KERNEL_PROGRAM:
        return QUERY_VALUE(query, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return query_text(query, kernel->description->attributes);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_work_group_info name, size_t room, void *value,
                                  size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(kernel, HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    device_set built_for = kernel->program->last.devices;
    if (!device && device_set_count(built_for) == 1)
        device = &kernel->handle.context->offer->devices[__builtin_ctz(built_for)];
    const Wire__KernelOnDevice *found = on_device(kernel, device);
    if (!found)
        return CL_INVALID_DEVICE;
    const Wire__Info *info = INFO_FIND(found, name);
    if (name != CL_KERNEL_LOCAL_MEM_SIZE)
        return query_forward(query, info);
    pthread_mutex_lock(&kernel->engine->lock);
    cl_ulong bytes = arguments_local_memory(kernel, info_number(info, 0));
    pthread_mutex_unlock(&kernel->engine->lock);
    return QUERY_VALUE(query, cl_ulong, bytes);
}

static cl_int get_parameter_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                 size_t room, void *value, size_t *size)
{
    if (!handle_is(kernel, HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->description->n_parameters)
        return CL_INVALID_ARG_INDEX;
    const Wire__Info *info = INFO_FIND(kernel->description->parameters[index], name);
    if (name < CL_KERNEL_ARG_ADDRESS_QUALIFIER || name > CL_KERNEL_ARG_NAME)
        return CL_INVALID_VALUE;
    if (!info || kernel->program->last.hides_parameters)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return query_forward((struct query){room, value, size}, info);
}

static cl_int retain(cl_kernel kernel)
{
    return handle_retain(kernel, HANDLE_KERNEL);
}

static cl_int release(cl_kernel kernel)
{
    return handle_release(kernel, HANDLE_KERNEL);
}

void kernel_install(cl_icd_dispatch *table)
{
    table->clCreateKernel = create_by_name;
    table->clCreateKernelsInProgram = create_all;
    table->clCloneKernel = clone_kernel;
    table->clGetKernelInfo = get_info;
    table->clGetKernelWorkGroupInfo = get_work_group_info;
    table->clGetKernelArgInfo = get_parameter_info;
    table->clRetainKernel = retain;
    table->clReleaseKernel = release;
}
