#include <pthread.h>
#include <stdlib.h>

#include "common/macros.h"
#include "preload/opencl/engine/building.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/layer/program.h"
#include "preload/opencl/place/limits.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/kernel.h"

static bool spells_handle(const struct argument *argument)
{
    AUTO_RELEASE struct object *object = argument->value && argument->size == sizeof(void *)
                                             ? object_find(NULL, *(void **)argument->value)
                                             : NULL;
    return object != NULL;
}

void kernel_restore_all(void)
{
    size_t count;
    AUTO_FREE void **kernels = object_list(&kernel_class, &count);
    for (size_t i = 0; i < count; i++) {
        AUTO_RELEASE struct kernel *kernel = kernels[i];
        pthread_mutex_lock(&kernel->lock);
        for (cl_uint index = 0; index < kernel->argument_count; index++) {
            const struct slot *slot = &kernel->slots[index];
            if (!slot->was_handle || spells_handle(&slot->argument))
                local_load_argument(kernel, index, &slot->argument);
        }
        pthread_mutex_unlock(&kernel->lock);
    }
}

/* Notes an argument that the driver has accepted. */
static cl_int note_argument(struct kernel *kernel, cl_uint index, size_t size, const void *value,
                            bool is_svm)
{
    if (index >= kernel->argument_count)
        return CL_INVALID_ARG_INDEX;
    struct slot *slot = &kernel->slots[index];
    slot->in_driver = 0;
    if (kernel_set_argument(kernel, index, size, value, is_svm) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    slot->in_driver = slot->argument.serial;
    slot->was_handle = spells_handle(&slot->argument);
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    AUTO_RELEASE struct kernel *kernel = object_find(&kernel_class, handle);
    if (!kernel)
        return local_driver.clSetKernelArg(handle, index, size, value);
    kernel->context->argument_sets++;
    pthread_mutex_lock(&kernel->lock);
    cl_int status = local_driver.clSetKernelArg(handle, index, size, value);
    if (status == CL_SUCCESS)
        status = note_argument(kernel, index, size, value, false);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

static cl_int set_svm_argument(cl_kernel handle, cl_uint index, const void *pointer)
{
    AUTO_RELEASE struct kernel *kernel = object_find(&kernel_class, handle);
    if (!kernel)
        return local_driver.clSetKernelArgSVMPointer(handle, index, pointer);
    pthread_mutex_lock(&kernel->lock);
    cl_int status = local_driver.clSetKernelArgSVMPointer(handle, index, pointer);
    if (status == CL_SUCCESS)
        status = note_argument(kernel, index, sizeof pointer, &pointer, true);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

static cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                            const void *value)
{
    AUTO_RELEASE struct kernel *kernel = object_find(&kernel_class, handle);
    cl_int status = local_driver.clSetKernelExecInfo(handle, name, size, value);
    if (kernel && status == CL_SUCCESS)
        kernel->uses_svm = true;
    return status;
}

static cl_int retain_handle(void *handle)
{
    return local_driver.clRetainKernel(handle);
}

static cl_int release_handle(void *handle)
{
    return local_driver.clReleaseKernel(handle);
}

static void destroy(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    struct context *context = kernel_finish(kernel);
    release_handle(object->handle);
    kernel->program->kernel_count--;
    object_release(kernel->program);
    object_release(context);
    free(kernel);
}

const struct object_class kernel_class = {
    .invalid = CL_INVALID_KERNEL,
    .retain = retain_handle,
    .release = release_handle,
    .destroy = destroy,
};

/* Returns NULL without memory. */
static struct kernel *adopt(cl_kernel handle, struct program *program)
{
    cl_uint count = 0;
    size_t name_size = 0;
    if (local_driver.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL) ||
        local_driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size))
        return NULL;
    AUTO_FREE char *name = calloc(1, name_size + 1);
    if (!name || local_driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, name_size, name,
                                              NULL) != CL_SUCCESS)
        return NULL;
    struct kernel *kernel = kernel_allocate(program->context, program_build(program), name, count);
    if (!kernel)
        return NULL;

    /* Once arguments are set, the answer includes theirs. */
    local_driver.clGetKernelWorkGroupInfo(handle, program->context->local->device,
                                          CL_KERNEL_LOCAL_MEM_SIZE, sizeof kernel->own_local_memory,
                                          &kernel->own_local_memory, NULL);

    kernel->program = object_retain(program);
    program->kernel_count++;

    object_register(&kernel->object, &kernel_class, handle);
    building_expect_kernel(kernel);
    return kernel;
}

static cl_kernel create(cl_program owner, const char *name, cl_int *error)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, owner);
    cl_kernel handle = local_driver.clCreateKernel(owner, name, error);
    return handle && program && !adopt(handle, program) ? object_fail(&kernel_class, handle, error)
                                                        : handle;
}

static cl_int release(cl_kernel handle)
{
    return object_program_release(&kernel_class, handle);
}

static cl_int create_all(cl_program owner, cl_uint room, cl_kernel *handles, cl_uint *count_out)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, owner);
    cl_uint count = 0;
    cl_int status = local_driver.clCreateKernelsInProgram(owner, room, handles, &count);
    if (status != CL_SUCCESS)
        return status;
    for (cl_uint i = 0; handles && program && i < count && status == CL_SUCCESS; i++)
        status = adopt(handles[i], program) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; status != CL_SUCCESS && i < count; i++)
        release(handles[i]);
    if (count_out)
        *count_out = count;
    return status;
}

static cl_int copy_arguments(struct kernel *clone, const struct kernel *original)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < original->argument_count && status == CL_SUCCESS; i++) {
        const struct argument *argument = &original->slots[i].argument;
        if (argument->serial)
            status = note_argument(clone, i, argument->size, argument->value, argument->is_svm);
        /* The driver may have cloned the arguments of a launch that we made late. */
        if (original->slots[i].in_driver != argument->serial)
            clone->slots[i].in_driver = 0;
    }
    clone->own_local_memory = original->own_local_memory;
    clone->uses_svm = original->uses_svm;
    return status;
}

static cl_kernel clone_kernel(cl_kernel original_handle, cl_int *error)
{
    AUTO_RELEASE struct kernel *original = object_find(&kernel_class, original_handle);
    if (!original)
        return local_driver.clCloneKernel(original_handle, error);
    pthread_mutex_lock(&original->lock);
    cl_kernel handle = local_driver.clCloneKernel(original_handle, error);
    struct kernel *clone = handle ? adopt(handle, original->program) : NULL;
    cl_int status = clone ? copy_arguments(clone, original) : CL_OUT_OF_HOST_MEMORY;
    pthread_mutex_unlock(&original->lock);
    if (!handle || status == CL_SUCCESS)
        return handle;
    release(handle);
    if (error)
        *error = status;
    return NULL;
}

static cl_int retain(cl_kernel handle)
{
    return object_program_retain(&kernel_class, handle);
}

/* A kernel that demands a size must still be told that it can have it. */
static void lower_group_size(struct kernel *kernel, cl_device_id device, size_t *size)
{
    size_t required[3] = {0};
    local_driver.clGetKernelWorkGroupInfo(kernel->object.handle, device,
                                          CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                                          required, NULL);
    *size = MIN(*size, MAX(limits_of_kernel(engine.pool, kernel->history),
                           required[0] * required[1] * required[2]));
}

/* The answer for local memory depends on the arguments, so the driver needs the program's own. */
static cl_int get_work_group_info(cl_kernel handle, cl_device_id device,
                                  cl_kernel_work_group_info name, size_t room, void *value,
                                  size_t *size)
{
    AUTO_RELEASE struct kernel *kernel = object_find(&kernel_class, handle);
    if (!kernel)
        return local_driver.clGetKernelWorkGroupInfo(handle, device, name, room, value, size);
    pthread_mutex_lock(&kernel->lock);
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        if (!kernel->slots[i].argument.value)
            local_load_argument(kernel, i, &kernel->slots[i].argument);
    }
    cl_int status = local_driver.clGetKernelWorkGroupInfo(handle, device, name, room, value, size);
    pthread_mutex_unlock(&kernel->lock);
    if (status == CL_SUCCESS && name == CL_KERNEL_WORK_GROUP_SIZE && value && engine_may_offload())
        lower_group_size(kernel, device, value);
    return status;
}

void kernel_intercept(cl_icd_dispatch *table)
{
    table->clCreateKernel = create;
    table->clCreateKernelsInProgram = create_all;
    table->clCloneKernel = clone_kernel;
    table->clRetainKernel = retain;
    table->clReleaseKernel = release;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_svm_argument;
    table->clSetKernelExecInfo = set_exec_info;
    table->clGetKernelWorkGroupInfo = get_work_group_info;
}
