#include "preload/opencl/router/translate.h"

#include "preload/opencl/router/groups.h"
#include "preload/opencl/router/sampler.h"
#include "preload/opencl/router/tally.h"

static cl_mem create_memory_twin(const struct memory *memory, cl_context context, cl_mem parent)
{
    /* Host flags stay behind: we must be able to read and write any twin. */
    const struct shape *shape = &memory->shape;
    if (shape_is_image(shape)) {
        cl_mem_flags flags =
            shape->flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
        cl_image_desc description = memory->description;
        description.buffer = parent;
        description.image_slice_pitch = 0;
        if (!parent)
            description.image_row_pitch = 0;
        return remote_driver()->clCreateImage(context, flags, &shape->format, &description, NULL,
                                              NULL);
    }
    /* So do a buffer's others, in case the server's driver is stricter about them than ours. */
    const cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (!parent)
        return remote_driver()->clCreateBuffer(context, flags, shape->size, NULL, NULL);
    return remote_driver()->clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION,
                                              &(cl_buffer_region){shape->offset, shape->size},
                                              NULL);
}

static cl_mem memory_twin(struct memory *memory, struct mirror *mirror)
{
    if (memory->twin.mirror == mirror)
        return memory->twin.handle;
    cl_mem parent = memory->parent ? memory_twin(memory->parent, mirror) : NULL;
    if (memory->parent ? !parent : coherence_reset_twin(memory) < 0)
        return NULL;
    twin_replace(&memory->context->mirrors, mirror, &memory->twin, TWIN_MEMORY,
                 create_memory_twin(memory, mirror->context, parent));
    return memory->twin.handle;
}

static cl_sampler sampler_twin(struct sampler *sampler, struct mirror *mirror)
{
    if (sampler->twin.mirror != mirror)
        twin_replace(&sampler->context->mirrors, mirror, &sampler->twin, TWIN_SAMPLER,
                     remote_driver()->clCreateSampler(mirror->context, sampler->normalized,
                                                      sampler->addressing, sampler->filter, NULL));
    return sampler->twin.handle;
}

static cl_kernel kernel_twin(const struct job *job, struct mirror *mirror)
{
    struct kernel *kernel = job->kernel;
    if (kernel->twin.mirror == mirror)
        return kernel->twin.handle;
    if (kernel->refused_by == mirror->id)
        return NULL;
    struct kernel_on here = {kernel->record.handle, job->device, &job->queue->context->traits};
    twin_replace(
        &kernel->program->context->mirrors, mirror, &kernel->twin, TWIN_KERNEL,
        build_create_kernel(kernel->build, mirror, here, kernel->tally->name, &kernel->refusal));
    if (!kernel->twin.handle)
        kernel->refused_by = mirror->id;
    return kernel->twin.handle;
}

static bool is_null_handle(const struct argument *argument)
{
    return argument->size == sizeof(cl_mem) && (!argument->value || !*(cl_mem *)argument->value);
}

static enum reason set_argument(cl_kernel twin, cl_uint index, const struct argument *argument,
                                struct mirror *mirror)
{
    struct record *record = argument->record;
    const void *value = argument->value;
    void *handle = NULL;
    switch (remote_kernel_argument(twin, index)) {
    case REMOTE_ARGUMENT_VALUE:
    case REMOTE_ARGUMENT_LOCAL:
        break;
    case REMOTE_ARGUMENT_SAMPLER:
        if (!record || record->class != &sampler_class)
            return REASON_MEMORY_KIND;
        if (!(handle = sampler_twin((struct sampler *)record, mirror)))
            return REASON_LAUNCH_REFUSED;
        value = &handle;
        break;
    case REMOTE_ARGUMENT_READ_MEMORY:
    case REMOTE_ARGUMENT_CONST_MEMORY:
    case REMOTE_ARGUMENT_MEMORY:
        if (record && record->class == &memory_class)
            handle = ((struct memory *)record)->twin.handle;
        else if (!is_null_handle(argument))
            return REASON_MEMORY_KIND;
        value = &handle;
        break;
    case REMOTE_ARGUMENT_OTHER:
        return REASON_MEMORY_KIND;
    }
    cl_int status = remote_driver()->clSetKernelArg(twin, index, argument->size, value);
    if (status == CL_SUCCESS)
        return REASON_NONE;
    return status == CL_INVALID_ARG_SIZE ? REASON_LAYOUT : REASON_LAUNCH_REFUSED;
}

static void narrow_use(struct use *use, enum remote_argument kind)
{
    if (kind == REMOTE_ARGUMENT_CONST_MEMORY)
        use_as_input(use);
    else if (kind != REMOTE_ARGUMENT_MEMORY)
        use->writes = use->is_input = false;
    /* There is nothing here to compare bytes that were never written with. */
    if (use->is_input && range_set_overlaps(&use->memory->root->coherence.blank, use->range) &&
        !coherence_is_dirty(use->memory->root, use->range))
        *use = (struct use){use->memory, use->range, .writes = true, .argument = use->argument};
}

static enum reason translate_launch(struct job *job, struct mirror *mirror, cl_kernel twin)
{
    for (cl_uint i = 0; i < job->kernel->argument_count; i++) {
        enum reason reason = set_argument(twin, i, &job->arguments[i], mirror);
        if (reason)
            return reason;
    }
    for (struct use *use = job->uses; use < job->uses + job->use_count; use++)
        narrow_use(use, remote_kernel_argument(twin, use->argument));
    return REASON_NONE;
}

enum reason translate_job(struct job *job, struct mirror *mirror, struct command *command)
{
    if (job->kernel && !kernel_twin(job, mirror))
        return job->kernel->refusal;
    enum reason reason = job->kernel ? groups_choose(job) : REASON_NONE;
    if (reason)
        return reason;
    *command = job->command;
    command->blocking = false;
    if (job->kernel)
        command->launch.kernel = job->kernel->twin.handle;
    for (size_t i = 0; i < job->use_count; i++) {
        if (!memory_twin(job->uses[i].memory, mirror))
            return REASON_LAUNCH_REFUSED;
    }
    if (job->kernel)
        return translate_launch(job, mirror, command->launch.kernel);
    if (command->transfer.from.memory)
        command->transfer.from.memory = job->uses[0].memory->twin.handle;
    if (command->transfer.to.memory)
        command->transfer.to.memory = job->uses[job->use_count - 1].memory->twin.handle;
    return REASON_NONE;
}
