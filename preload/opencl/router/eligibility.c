#include "preload/opencl/router/eligibility.h"

#include "preload/opencl/router/tally.h"

static bool is_plain(const struct job *job, const struct kernel_fit *fit)
{
    if (!fit || job->kernel->program->context != job->queue->context ||
        validate_launch(&job->command, &fit->limits) != CL_SUCCESS)
        return false;
    /* Drivers disagree about empty launches. */
    const size_t *global = job->command.launch.global;
    if (job->command.type == CL_COMMAND_NDRANGE_KERNEL && (!global[0] || !global[1] || !global[2]))
        return false;
    cl_ulong room = fit->local_memory;
    for (cl_uint i = 0; i < job->kernel->argument_count; i++) {
        const struct argument *argument = &job->arguments[i];
        if (!argument->serial || (!argument->value && argument->size > room))
            return false;
        room -= argument->value ? 0 : argument->size;
    }
    return true;
}

enum reason eligibility_of_launch(const struct job *job, const struct kernel_fit *fit)
{
    const struct kernel *kernel = job->kernel;
    bool uses_svm = kernel->uses_svm;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        uses_svm |= job->arguments[i].is_svm;
    if (uses_svm)
        return REASON_SVM;
    if (kernel->habits & HABIT_ADDRESSES)
        return REASON_ADDRESSES;
    if (!kernel->build)
        return kernel->program->obstacle ? kernel->program->obstacle : REASON_UNKNOWN_BINARY;
    if (kernel->build->obstacle)
        return kernel->build->obstacle;
    if (job->queue->is_unlike)
        return REASON_COMPILER;
    return is_plain(job, fit) ? kernel->tally->banned : REASON_UNUSUAL;
}

/* The server would get two separate copies of what is one memory here. */
static bool is_aliased(const struct job *job, const struct memory *root)
{
    if (job_moves_host_data(job) && range_overlaps(root->host, job_host_range(job)))
        return true;
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *other = job->uses[i].memory->root;
        if (other != root && job->uses[i].writes && range_overlaps(root->host, other->host))
            return true;
    }
    return false;
}

enum reason eligibility_of_memory(const struct job *job)
{
    if (job->stranger)
        return REASON_UNUSUAL;
    for (size_t i = 0; i < job->use_count; i++) {
        const struct memory *root = job->uses[i].memory->root;
        if (root->local_only)
            return REASON_MEMORY_KIND;
        if (root->maps > 0)
            return REASON_MAPPED;
        if (memory_is_lent(root) && is_aliased(job, root))
            return REASON_ALIASED;
    }
    return REASON_NONE;
}
