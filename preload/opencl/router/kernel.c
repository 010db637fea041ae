#include "preload/opencl/router/kernel.h"

#include "common/array.h"
#include "preload/opencl/router/tally.h"

#define MOST_DIMENSIONS 16

const struct kernel_fit *kernel_fit(struct kernel *kernel, cl_device_id device)
{
    if (kernel->fit.device == device)
        return &kernel->fit;
    const cl_icd_dispatch *local = &router.local;
    cl_kernel handle = kernel->record.handle;
    struct kernel_fit fit = {.device = device};
    struct launch_limits *limits = &fit.limits;
    size_t sizes[MOST_DIMENSIONS] = {0};
    if (local->clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof limits->work_group_size, &limits->work_group_size,
                                        NULL) ||
        local->clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof limits->required_size, limits->required_size,
                                        NULL) ||
        local->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL) ||
        local->clGetDeviceInfo(device, CL_DEVICE_ADDRESS_BITS, sizeof limits->address_bits,
                               &limits->address_bits, NULL) ||
        local->clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof fit.local_memory,
                               &fit.local_memory, NULL))
        return NULL;
    memcpy(limits->work_item_sizes, sizes, sizeof limits->work_item_sizes);
    fit.local_memory -= MIN(fit.local_memory, kernel->own_local_memory);
    kernel->fit = fit;
    return &kernel->fit;
}

static cl_int load_argument(struct kernel *kernel, cl_uint index, const struct argument *argument)
{
    cl_kernel handle = kernel->record.handle;
    if (!argument->serial || argument->serial == kernel->slots[index].in_driver)
        return CL_SUCCESS;
    cl_int status =
        argument->is_svm && argument->value
            ? router.local.clSetKernelArgSVMPointer(handle, index, *(void **)argument->value)
            : router.local.clSetKernelArg(handle, index, argument->size, argument->value);
    if (status == CL_SUCCESS)
        kernel->slots[index].in_driver = argument->serial;
    return status;
}

cl_int kernel_load_arguments(struct kernel *kernel, const struct argument *arguments)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < kernel->argument_count && status == CL_SUCCESS; i++)
        status = load_argument(kernel, i, &arguments[i]);
    return status;
}

static bool spells_handle(const struct argument *argument)
{
    AUTO_RELEASE struct record *record = argument->value && argument->size == sizeof(void *)
                                             ? record_find(NULL, *(void **)argument->value)
                                             : NULL;
    return record != NULL;
}

void kernel_restore_all(void)
{
    size_t count;
    AUTO_FREE void **kernels = record_list(&kernel_class, &count);
    for (size_t i = 0; i < count; i++) {
        AUTO_RELEASE struct kernel *kernel = kernels[i];
        pthread_mutex_lock(&kernel->lock);
        for (cl_uint index = 0; index < kernel->argument_count; index++) {
            const struct slot *slot = &kernel->slots[index];
            if (!slot->was_handle || spells_handle(&slot->argument))
                load_argument(kernel, index, &slot->argument);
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
    slot->in_driver = ++kernel->serial;
    if (!value) {
        free(TAKE(slot->argument.value));
        slot->capacity = 0;
    } else if (array_reserve(&slot->argument.value, &slot->capacity, MAX(size, 1), 1) == 0) {
        memcpy(slot->argument.value, value, size);
    } else {
        return CL_OUT_OF_HOST_MEMORY;
    }
    slot->argument.serial = slot->in_driver;
    slot->argument.size = size;
    slot->argument.is_svm = is_svm;
    slot->was_handle = spells_handle(&slot->argument);
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    AUTO_RELEASE struct kernel *kernel = record_find(&kernel_class, handle);
    if (!kernel)
        return router.local.clSetKernelArg(handle, index, size, value);
    kernel->program->context->argument_sets++;
    pthread_mutex_lock(&kernel->lock);
    cl_int status = router.local.clSetKernelArg(handle, index, size, value);
    if (status == CL_SUCCESS)
        status = note_argument(kernel, index, size, value, false);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

static cl_int set_svm_argument(cl_kernel handle, cl_uint index, const void *pointer)
{
    AUTO_RELEASE struct kernel *kernel = record_find(&kernel_class, handle);
    if (!kernel)
        return router.local.clSetKernelArgSVMPointer(handle, index, pointer);
    pthread_mutex_lock(&kernel->lock);
    cl_int status = router.local.clSetKernelArgSVMPointer(handle, index, pointer);
    if (status == CL_SUCCESS)
        status = note_argument(kernel, index, sizeof pointer, &pointer, true);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

static cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                            const void *value)
{
    AUTO_RELEASE struct kernel *kernel = record_find(&kernel_class, handle);
    cl_int status = router.local.clSetKernelExecInfo(handle, name, size, value);
    if (kernel && status == CL_SUCCESS)
        kernel->uses_svm = true;
    return status;
}

static cl_int retain_handle(void *handle)
{
    return router.local.clRetainKernel(handle);
}

static cl_int release_handle(void *handle)
{
    return router.local.clReleaseKernel(handle);
}

static void destroy(struct record *record)
{
    struct kernel *kernel = (struct kernel *)record;
    twin_drop(&kernel->program->context->mirrors, &kernel->twin);
    build_release(kernel->build);
    release_handle(record->handle);
    kernel->program->kernel_count--;
    record_release(kernel->program);
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->slots[i].argument.value);
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

const struct record_class kernel_class = {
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
    router.local.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    router.local.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size);
    AUTO_FREE char *name = calloc(1, name_size + 1);
    AUTO_FREE struct kernel *kernel = calloc(1, sizeof *kernel + count * sizeof *kernel->slots);
    if (!name || !kernel)
        return NULL;
    router.local.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, name_size, name, NULL);
    kernel->build = program_build(program);
    if (kernel->build && kernel->build->habits)
        kernel->habits = habits_of(kernel->build->habits, name);
    uint64_t recipe_id = kernel->build && kernel->build->recipe ? kernel->build->recipe->id : 0;
    kernel->tally = tally_find(recipe_id ^ program->context->device_hash, name);
    if (!kernel->tally) {
        build_release(kernel->build);
        return NULL;
    }
    /* Once arguments are set, the answer includes theirs. */
    router.local.clGetKernelWorkGroupInfo(handle, program->context->device,
                                          CL_KERNEL_LOCAL_MEM_SIZE, sizeof kernel->own_local_memory,
                                          &kernel->own_local_memory, NULL);
    kernel->argument_count = count;
    kernel->program = record_retain(program);
    program->kernel_count++;
    pthread_mutex_init(&kernel->lock, NULL);
    record_register(&kernel->record, &kernel_class, handle);
    return TAKE(kernel);
}

static cl_kernel create(cl_program owner, const char *name, cl_int *error)
{
    AUTO_RELEASE struct program *program = record_find(&program_class, owner);
    cl_kernel handle = router.local.clCreateKernel(owner, name, error);
    return handle && program && !adopt(handle, program) ? record_fail(&kernel_class, handle, error)
                                                        : handle;
}

static cl_int release(cl_kernel handle)
{
    return record_program_release(&kernel_class, handle);
}

static cl_int create_all(cl_program owner, cl_uint room, cl_kernel *handles, cl_uint *count_out)
{
    AUTO_RELEASE struct program *program = record_find(&program_class, owner);
    cl_uint count = 0;
    cl_int status = router.local.clCreateKernelsInProgram(owner, room, handles, &count);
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
    AUTO_RELEASE struct kernel *original = record_find(&kernel_class, original_handle);
    if (!original)
        return router.local.clCloneKernel(original_handle, error);
    pthread_mutex_lock(&original->lock);
    cl_kernel handle = router.local.clCloneKernel(original_handle, error);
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
    return record_program_retain(&kernel_class, handle);
}

/* The answer for local memory depends on the arguments, so the driver needs the program's own. */
static cl_int get_work_group_info(cl_kernel handle, cl_device_id device,
                                  cl_kernel_work_group_info name, size_t room, void *value,
                                  size_t *size)
{
    AUTO_RELEASE struct kernel *kernel = record_find(&kernel_class, handle);
    if (!kernel)
        return router.local.clGetKernelWorkGroupInfo(handle, device, name, room, value, size);
    pthread_mutex_lock(&kernel->lock);
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        if (!kernel->slots[i].argument.value)
            load_argument(kernel, i, &kernel->slots[i].argument);
    }
    cl_int status = router.local.clGetKernelWorkGroupInfo(handle, device, name, room, value, size);
    pthread_mutex_unlock(&kernel->lock);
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
