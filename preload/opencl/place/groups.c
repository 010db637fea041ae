#include "preload/opencl/place/groups.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/macros.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/state/job.h"

/* What most GPUs' drivers choose at most, and so what careless kernels have room for. */
#define LARGEST_CHOICE 256

static atomic_bool is_suggestion_known;

void groups_note_suggestions(void)
{
    is_suggestion_known = true;
}

static bool fits(const struct command *command, const struct launch_limits *limits)
{
    return validate_launch(command, limits) == CL_SUCCESS;
}

/* Needs the kernel's lock. */
static bool suggest(const struct local *local, const struct job *job, struct command *command)
{
    cl_int (*ask)(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *) =
        local->suggest_group;
    struct launch *launch = &command->launch;
    return ask && local_load_arguments(job->kernel, job->arguments) == CL_SUCCESS &&
           ask(job->queue->object.handle, launch->kernel, launch->dimensions, launch->offset,
               launch->global, launch->local) == CL_SUCCESS;
}

static void choose_largest(struct launch *launch, const struct launch_limits *here,
                           const struct launch_limits *there)
{
    size_t room = MIN(LARGEST_CHOICE, MIN(here->work_group_size, there->work_group_size));
    for (size_t i = 0; i < 3; i++) {
        size_t size = MIN(room, MIN(here->work_item_sizes[i], there->work_item_sizes[i]));
        size = MAX(MIN(size, launch->global[i]), 1);
        while (launch->global[i] % size)
            size--;
        launch->local[i] = size;
        room /= size;
    }
}

enum reason groups_choose(const struct local *local, struct job *job,
                          const struct launch_limits *there)
{
    struct kernel *kernel = job->kernel;
    struct command chosen = job->command;
    if (chosen.type != CL_COMMAND_NDRANGE_KERNEL || !(chosen.absent & ABSENT_LOCAL) ||
        !(kernel->habits & HABIT_GROUPS))
        return REASON_NONE;
    chosen.absent &= ~(unsigned)ABSENT_LOCAL;

    pthread_mutex_lock(&kernel->lock);
    const struct kernel_fit *fit = local_kernel_fit(kernel, job->device);
    struct launch_limits here = fit ? fit->limits : (struct launch_limits){0};
    bool is_suggested = !here.required_size[0] && suggest(local, job, &chosen);
    pthread_mutex_unlock(&kernel->lock);
    if (here.required_size[0])
        return REASON_NONE;

    if (!is_suggested || !fits(&chosen, &here) || !fits(&chosen, there)) {
        if (is_suggested && is_suggestion_known)
            return REASON_GROUP_SIZE;
        choose_largest(&chosen.launch, &here, there);
    }
    job->command = chosen;
    return REASON_NONE;
}
