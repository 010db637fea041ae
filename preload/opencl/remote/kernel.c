#include "preload/opencl/remote/kernel.h"

#include "preload/opencl/remote/arguments.h"
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/queue.h"
#include "preload/opencl/remote/session.h"

static void destroy(struct object *object)
{
    cl_kernel kernel = (cl_kernel)object;
    arguments_free(kernel, kernel->arguments);
    free(kernel->encoded);
    free(kernel->encoded_pointers);
    kernel->program->kernel_count--;
    object_drop(kernel->program);
}

/* `original`, which may be NULL, gives the arguments. */
static cl_kernel create(cl_program program, const Wire__Kernel *description, cl_kernel original,
                        cl_int *status_out)
{
    cl_kernel kernel =
        object_create(OBJECT_KERNEL, sizeof *kernel, program->object.context, destroy);
    if (!kernel)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    object_hold(program);
    program->kernel_count++;
    kernel->program = program;
    kernel->description = description;
    const struct remote_counters *counters = &program->object.session->home->counters;
    kernel->counter = counters->find ? counters->find(description->name) : NULL;

    size_t room = description->n_parameters + 1;
    kernel->arguments = original ? arguments_copy(original) : calloc(room, sizeof(struct argument));
    kernel->encoded = calloc(room, sizeof *kernel->encoded);
    kernel->encoded_pointers = calloc(room, sizeof *kernel->encoded_pointers);
    if (!kernel->arguments || !kernel->encoded || !kernel->encoded_pointers)
        return object_result(kernel, CL_OUT_OF_HOST_MEMORY, status_out);

    Wire__CreateKernel message = WIRE__CREATE_KERNEL__INIT;
    message.program = program->object.name;
    message.name = description->name;
    cl_int status = context_announce(kernel, &WIRE_COMMAND(CREATE_KERNEL, create_kernel, &message),
                                     &message.id);
    return object_result(kernel, status, status_out);
}

static cl_int not_executable(cl_program program)
{
    return session_is_lost(program->object.session) ? SESSION_LOST : CL_INVALID_PROGRAM_EXECUTABLE;
}

static cl_kernel create_by_name(cl_program program, const char *name, cl_int *status_out)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return object_result(NULL, CL_INVALID_PROGRAM, status_out);
    if (!name)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    SESSION_GUARD(program->object.session);
    const Wire__Built *built = program_executable(program);
    if (!built)
        return object_result(NULL, not_executable(program), status_out);
    for (size_t i = 0; i < built->n_kernels; i++)
        if (strcmp(built->kernels[i]->name, name) == 0)
            return create(program, built->kernels[i], NULL, status_out);
    return object_result(NULL, CL_INVALID_KERNEL_NAME, status_out);
}

static cl_int create_all(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    SESSION_GUARD(program->object.session);
    const Wire__Built *built = program_executable(program);
    if (!built)
        return not_executable(program);
    if (kernels && room < built->n_kernels)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < built->n_kernels; i++) {
        cl_int status;
        kernels[i] = create(program, built->kernels[i], NULL, &status);
        if (!kernels[i]) {
            while (i)
                object_drop(kernels[--i]);
            return status;
        }
    }
    if (count)
        *count = (cl_uint)built->n_kernels;
    return CL_SUCCESS;
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status_out)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return object_result(NULL, CL_INVALID_KERNEL, status_out);
    SESSION_GUARD(kernel->object.session);
    return create(kernel->program, kernel->description, kernel, status_out);
}

/* Returns NULL if the kernel was not built for the device. */
static const Wire__KernelOnDevice *on_device(cl_kernel kernel, cl_device_id device)
{
    int position = device_list_find(&kernel->program->built_for, device);
    return position < 0 ? NULL : kernel->description->devices[position];
}

/* Only OpenCL C 2.0 and later allow a last work-group that is smaller than the others. */
static bool allows_non_uniform_groups(cl_kernel kernel, cl_device_id device)
{
    const char *options = kernel->program->options;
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
    struct launch_limits *limits = &kernel->limits;
    for (size_t i = 0; i < 3; i++) {
        limits->work_item_sizes[i] =
            info_size(INFO_FIND(device->description, CL_DEVICE_MAX_WORK_ITEM_SIZES), i);
        limits->required_size[i] =
            info_size(INFO_FIND(found, CL_KERNEL_COMPILE_WORK_GROUP_SIZE), i);
    }
    limits->work_group_size = info_size(INFO_FIND(found, CL_KERNEL_WORK_GROUP_SIZE), 0);
    limits->address_bits = (cl_uint)device_number(device, CL_DEVICE_ADDRESS_BITS);
    limits->non_uniform_groups = allows_non_uniform_groups(kernel, device);
    kernel->own_local_memory = info_number(INFO_FIND(found, CL_KERNEL_LOCAL_MEM_SIZE), 0);
    kernel->device = device;
    return CL_SUCCESS;
}

struct launch_limits remote_kernel_limits(cl_kernel kernel)
{
    SESSION_GUARD(kernel->object.session);
    cl_device_id device = kernel->object.context->devices.items[0];
    if (kernel->device != device)
        find_limits(kernel, device);
    return kernel->limits;
}

bool remote_kernel_sub_groups(cl_kernel kernel, size_t index, struct remote_sub_groups *sample)
{
    const Wire__KernelOnDevice *found = on_device(kernel, kernel->object.context->devices.items[0]);
    if (!found || index >= found->n_sub_groups)
        return false;
    const Wire__SubGroups *given = found->sub_groups[index];
    *sample = (struct remote_sub_groups){
        MIN(given->n_local_size, 3), {1, 1, 1}, given->size, given->count};
    for (size_t i = 0; i < sample->dimensions; i++)
        sample->group[i] = given->local_size[i];
    return true;
}

cl_int kernel_check_launch(cl_command_queue queue, const struct command *command)
{
    cl_kernel kernel = command->launch.kernel;
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->object.context != queue->object.context)
        return CL_INVALID_CONTEXT;
    cl_device_id device = queue->device;
    cl_int status = kernel->device == device ? CL_SUCCESS : find_limits(kernel, device);
    if (status == CL_SUCCESS)
        status = validate_launch(command, &kernel->limits);
    if (status == CL_SUCCESS)
        status = arguments_check(kernel, device);
    if (status == CL_SUCCESS &&
        arguments_local_memory(kernel, kernel->own_local_memory) > device->local_memory)
        status = CL_OUT_OF_RESOURCES;
    return status;
}

bool kernel_may_take_group(cl_command_queue queue, const struct command *command)
{
    struct launch_limits *limits = &command->launch.kernel->limits;
    size_t stated = limits->work_group_size;
    limits->work_group_size = SIZE_MAX;
    cl_int status = kernel_check_launch(queue, command);
    limits->work_group_size = stated;
    return status == CL_SUCCESS;
}

void kernel_took_group(const struct launch *launch)
{
    launch->kernel->limits.work_group_size = launch->local[0] * launch->local[1] * launch->local[2];
}

static cl_int get_info(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    SESSION_GUARD(kernel->object.session);
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return query_text(query, kernel->description->name);
    case CL_KERNEL_NUM_ARGS:
        return QUERY_VALUE(query, cl_uint, (cl_uint)kernel->description->n_parameters);
    case CL_KERNEL_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return QUERY_VALUE(query, cl_context, kernel->object.context);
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
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    SESSION_GUARD(kernel->object.session);
    if (!device && kernel->program->built_for.count == 1)
        device = kernel->program->built_for.items[0];
    const Wire__KernelOnDevice *found = on_device(kernel, device);
    if (!found)
        return CL_INVALID_DEVICE;
    const Wire__Info *info = INFO_FIND(found, name);
    if (name == CL_KERNEL_LOCAL_MEM_SIZE)
        return QUERY_VALUE(query, cl_ulong, arguments_local_memory(kernel, info_number(info, 0)));
    return query_forward(query, info);
}

static cl_int get_parameter_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                 size_t room, void *value, size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->description->n_parameters)
        return CL_INVALID_ARG_INDEX;
    const Wire__Info *info = INFO_FIND(kernel->description->parameters[index], name);
    if (name < CL_KERNEL_ARG_ADDRESS_QUALIFIER || name > CL_KERNEL_ARG_NAME)
        return CL_INVALID_VALUE;
    if (!info || kernel->program->hides_parameters)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return query_forward((struct query){room, value, size}, info);
}

static cl_int retain(cl_kernel kernel)
{
    return object_retain(kernel, OBJECT_KERNEL);
}

static cl_int release(cl_kernel kernel)
{
    return object_release(kernel, OBJECT_KERNEL);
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
