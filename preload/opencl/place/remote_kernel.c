#include "preload/opencl/place/remote_kernel.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/groups.h"
#include "preload/opencl/place/limits.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/server.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"
#include "preload/opencl/state/sampler.h"

/* A driver may compile again for each work-group size, which is no sign of a stuck device. */
#define COMPILE_PATIENCE_S 2.0
#define COMPILE_PATIENCE_IN_BUILDS 4

/* What the server's kernel holds. */
struct sent_argument {
    uint64_t serial;
    uint64_t name;
    Wire__Argument encoded;
};

struct remote_kernel {
    struct remote_program *program;
    const Wire__Kernel *description; /* part of its answer */

    /* For the device of the last launch. */
    unsigned device;
    struct launch_limits limits;
    size_t refused_group; /* the smallest size that the driver has turned down, or SIZE_MAX */
    uint64_t own_local_memory;
    uint64_t local_memory;
    size_t alignment;

    Wire__Argument **changed;
    struct sent_argument sent[];
};

static void forget(void *details)
{
    struct remote_kernel *copy = details;
    remote_program_release(copy->program);
    free(copy->changed);
    free(copy);
}

static const Wire__KernelOnDevice *on_device(const struct remote_kernel *copy, unsigned device)
{
    return copy->description->devices[device_set_position(copy->program->devices, device)];
}

static void find_limits(struct remote_kernel *copy, const struct server *server, unsigned index)
{
    const Wire__Device *device = server_device(server, index);
    copy->device = index;
    copy->limits = description_limits(device, on_device(copy, index));
    copy->limits.non_uniform_groups = true; /* the front has judged that */
    copy->refused_group = SIZE_MAX;
    copy->own_local_memory =
        info_number(INFO_FIND(on_device(copy, index), CL_KERNEL_LOCAL_MEM_SIZE), 0);
    copy->local_memory = info_of_device(device, CL_DEVICE_LOCAL_MEM_SIZE);
    copy->alignment = description_alignment(device);
}

static enum reason explain_build(const struct kernel *kernel, const struct remote_program *program,
                                 const Wire__Built *built)
{
    const char *log = program->refusal   ? program->refusal
                      : !built           ? NULL
                      : built->n_devices ? built->devices[0]->log
                                         : built->message;
    if (!log)
        return REASON_BUILD_REFUSED;
    log_info("the server could not build kernel \"%s\": %s", kernel->history->name, log);
    const char *error = strstr(log, "error");
    error = error ? error : log;
    if (*error)
        history_explain(kernel->history, REASON_BUILD_REFUSED, "%.*s", (int)strcspn(error, "\r\n"),
                        error);
    return REASON_BUILD_REFUSED;
}

static enum reason fill(struct remote_kernel *copy, struct server *server, const struct job *job)
{
    struct kernel *kernel = job->kernel;
    enum reason reason;
    if (!(copy->program = build_program_on(kernel->build, server->index, &reason)))
        return reason;
    uint64_t asked_ns = clock_now_ns();
    const Wire__Built *built = remote_program_await(copy->program);
    history_spend(SPENT_ON_BUILDS, clock_now_ns() - asked_ns);
    copy->description = description_find_kernel(built, kernel->history->name);
    if (!copy->description || copy->description->n_parameters != kernel->argument_count)
        return explain_build(kernel, copy->program, built);
    find_limits(copy, server, job->server_device);

    const struct local *local = server->set->local;
    if (!local)
        return REASON_NONE;
    limits_note_kernel(server->lane.session, kernel->history, on_device(copy, 0));
    return traits_compare(kernel->habits, kernel->build->recipe->options,
                          (struct kernel_here){kernel->object.handle, job->device, &local->traits},
                          (struct kernel_there){on_device(copy, 0), &server->traits});
}

static enum reason create(struct server *server, const struct job *job)
{
    struct kernel *kernel = job->kernel;
    struct remote_kernel *copy =
        calloc(1, sizeof *copy + kernel->argument_count * sizeof *copy->sent);
    if (!copy)
        return REASON_NO_MEMORY;
    copy->changed = calloc((size_t)kernel->argument_count + 1, sizeof *copy->changed);
    enum reason reason = copy->changed ? fill(copy, server, job) : REASON_NO_MEMORY;

    Wire__CreateKernel message = WIRE__CREATE_KERNEL__INIT;
    message.program = copy->program ? copy->program->name : 0;
    message.name = kernel->history->name;
    if (!reason && lane_create(&server->lane, &WIRE_COMMAND(CREATE_KERNEL, create_kernel, &message),
                               &message.id, 0) != CL_SUCCESS)
        reason = REASON_LAUNCH_REFUSED;
    if (reason)
        forget(copy);
    else
        remote_replace(server, &kernel->remote,
                       (struct remote){message.id, .details = copy, .forget = forget});
    return reason;
}

static bool is_null_handle(const struct argument *argument)
{
    return argument->size == sizeof(cl_mem) && (!argument->value || !*(cl_mem *)argument->value);
}

static enum reason check_argument(const struct remote_kernel *copy, const struct job *job,
                                  cl_uint index)
{
    const Wire__Parameter *parameter = copy->description->parameters[index];
    const struct argument *argument = &job->arguments[index];
    enum object_kind kind = argument->object ? argument->object->class->kind : OBJECT_OTHER;
    switch (description_parameter_use(parameter)) {
    case PARAMETER_VALUE:
        return !argument->value || (parameter->size && parameter->size != argument->size)
                   ? REASON_LAYOUT
                   : REASON_NONE;
    case PARAMETER_LOCAL:
        return argument->value ? REASON_LAYOUT : REASON_NONE;
    case PARAMETER_SAMPLER:
        return kind == OBJECT_SAMPLER ? REASON_NONE : REASON_MEMORY_KIND;
    case PARAMETER_OTHER:
        return REASON_MEMORY_KIND;
    default:
        return kind == OBJECT_MEMORY || is_null_handle(argument) ? REASON_NONE : REASON_MEMORY_KIND;
    }
}

static size_t group_size(const struct command *command)
{
    const size_t *local = command->launch.local;
    return command->absent & ABSENT_LOCAL ? 0 : local[0] * local[1] * local[2];
}

static enum reason refuse_group(const struct remote_kernel *copy, struct job *job, cl_int status)
{
    const size_t *local = job->command.launch.local, *most = copy->limits.work_item_sizes;
    if (status == CL_INVALID_WORK_ITEM_SIZE &&
        group_size(&job->command) <= copy->limits.work_group_size)
        history_explain(job->kernel->history, REASON_LAUNCH_REFUSED,
                        "work-group of %zu x %zu x %zu, the server allows %zu x %zu x %zu",
                        local[0], local[1], local[2], most[0], most[1], most[2]);
    else if (group_size(&job->command) > copy->limits.work_group_size)
        history_explain(job->kernel->history, REASON_LAUNCH_REFUSED,
                        "work-group of %zu, the server allows %zu", group_size(&job->command),
                        copy->limits.work_group_size);
    job->receipt.failure = status;
    return REASON_LAUNCH_REFUSED;
}

/* Some GPU drivers take larger groups than they state, so that is left to a trial. */
static enum reason check_limits(const struct remote_kernel *copy, struct job *job)
{
    struct launch_limits limits = copy->limits;
    limits.work_group_size = copy->refused_group - 1;
    cl_int status = validate_launch(&job->command, &limits);
    if (status != CL_SUCCESS)
        return refuse_group(copy, job, status);

    uint64_t local_memory = copy->own_local_memory;
    for (cl_uint i = 0; i < job->kernel->argument_count; i++) {
        if (copy->description->parameters[i]->kind == WIRE__PARAMETER__KIND__LOCAL)
            local_memory += job->arguments[i].size;
    }
    if (local_memory <= copy->local_memory)
        return REASON_NONE;
    history_explain(job->kernel->history, REASON_LAUNCH_REFUSED,
                    "%ju bytes of local memory, the server allows %ju", (uintmax_t)local_memory,
                    (uintmax_t)copy->local_memory);
    return REASON_LAUNCH_REFUSED;
}

static void narrow_use(struct use *use, enum parameter_use kind)
{
    if (kind == PARAMETER_CONST_MEMORY)
        use_as_input(use);
    else if (kind != PARAMETER_MEMORY)
        use->writes = use->is_input = false;
}

/* What a driver may compile for: the kernel and its work-group size, or else its global size. */
static uint64_t shape_of(const struct job *job)
{
    const struct launch *launch = &job->command.launch;
    bool is_free = job->command.absent & ABSENT_LOCAL;
    return XXH3_64bits_withSeed(is_free ? launch->global : launch->local, sizeof launch->local,
                                job->kernel->history->id + is_free);
}

bool remote_kernel_may_compile(const struct server *server, const struct job *job)
{
    pthread_mutex_lock(&server->set->lock);
    const struct remote_program *program = job->kernel->build->copies[server->index].details;
    bool is_new = program && !remote_program_has_launched(program, shape_of(job));
    pthread_mutex_unlock(&server->set->lock);
    return is_new;
}

/* The next such launch is asked about before its size is chosen, so the shape as given counts. */
static enum reason choose_group(struct remote_kernel *copy, const struct local *local,
                                struct job *job)
{
    if (!(job->command.absent & ABSENT_LOCAL))
        return REASON_NONE;
    uint64_t given_shape = shape_of(job);
    enum reason reason = groups_choose(local, job, &copy->limits);
    if (!(job->command.absent & ABSENT_LOCAL))
        remote_program_note_launch(copy->program, given_shape);
    return reason;
}

enum reason remote_kernel_prepare(struct server *server, struct job *job)
{
    struct kernel *kernel = job->kernel;
    if (kernel->remote.server != server) {
        if (kernel->refused_by != server->id)
            kernel->refusal = create(server, job);
        kernel->refused_by =
            kernel->refusal && kernel->refusal != REASON_NO_MEMORY ? server->id : 0;
        if (kernel->refusal)
            return kernel->refusal;
    }
    struct remote_kernel *copy = kernel->remote.details;
    if (copy->device != job->server_device)
        find_limits(copy, server, job->server_device);

    const struct local *local = server->set->local;
    enum reason reason = local ? choose_group(copy, local, job) : REASON_NONE;
    for (cl_uint i = 0; !reason && i < kernel->argument_count; i++)
        reason = check_argument(copy, job, i);
    if (reason || (reason = check_limits(copy, job)))
        return reason;
    for (struct use *use = job->uses; use < job->uses + job->use_count; use++)
        narrow_use(use, description_parameter_use(copy->description->parameters[use->argument]));
    return REASON_NONE;
}

static uint64_t name_of(const struct object *object)
{
    if (!object)
        return 0;
    return object->class->kind == OBJECT_MEMORY ? ((const struct memory *)object)->remote.name
                                                : ((const struct sampler *)object)->remote.name;
}

static void encode(const struct argument *argument, const Wire__Parameter *parameter,
                   Wire__Argument *encoded)
{
    switch (parameter->kind) {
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
        encoded->sampler = name_of(argument->object);
        break;
    default:
        encoded->kind_case = WIRE__ARGUMENT__KIND_MEMORY;
        encoded->memory = name_of(argument->object);
    }
}

static size_t encode_changes(struct remote_kernel *copy, const struct job *job)
{
    size_t count = 0;
    for (cl_uint i = 0; i < job->kernel->argument_count; i++) {
        const struct argument *argument = &job->arguments[i];
        struct sent_argument *sent = &copy->sent[i];
        uint64_t name = name_of(argument->object);
        if (sent->serial == argument->serial && sent->name == name)
            continue;
        *sent = (struct sent_argument){argument->serial, name, WIRE__ARGUMENT__INIT};
        sent->encoded.index = i;
        encode(argument, copy->description->parameters[i], &sent->encoded);
        copy->changed[count++] = &sent->encoded;
    }
    return count;
}

static void allow_for_compiling(struct remote_kernel *copy, struct lane *lane,
                                const struct job *job)
{
    uint64_t shape = shape_of(job);
    if (!remote_program_has_launched(copy->program, shape) && lane->deadline_ns != UINT64_MAX)
        lane->deadline_ns += (uint64_t)((COMPILE_PATIENCE_S + COMPILE_PATIENCE_IN_BUILDS *
                                                                  copy->program->build_seconds) *
                                        (double)NS_PER_S);
    remote_program_note_launch(copy->program, shape);
}

cl_int remote_kernel_launch(struct server *server, struct job *job, struct request request)
{
    struct remote_kernel *copy = job->kernel->remote.details;
    size_t group = group_size(&job->command);
    request.kernel = job->kernel->remote.name;
    request.arguments = copy->changed;
    request.argument_count = encode_changes(copy, job);
    request.may_print = job->kernel->may_print;
    request.on_trial = group > copy->limits.work_group_size;
    allow_for_compiling(copy, &server->lane, job);

    cl_int status = request_send(&server->lane, &request);
    if (status == CL_SUCCESS) {
        copy->limits.work_group_size = MAX(copy->limits.work_group_size, group);
        return CL_SUCCESS;
    }
    memset(copy->sent, 0, job->kernel->argument_count * sizeof *copy->sent);
    if (request.on_trial &&
        (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES)) {
        copy->refused_group = group;
        refuse_group(copy, job, status);
    }
    return status;
}
