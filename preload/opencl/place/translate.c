#include "preload/opencl/place/translate.h"

#include "common/macros.h"
#include "preload/opencl/place/piece.h"
#include "preload/opencl/place/remote_kernel.h"
#include "preload/opencl/place/server.h"
#include "preload/opencl/place/upload.h"
#include "preload/opencl/state/blocks.h"
#include "preload/opencl/state/history.h"
#include "preload/opencl/state/job.h"
#include "preload/opencl/state/sampler.h"

/* With server devices the front has asked all of the context's devices. */
static bool suits(const struct server *server, const struct memory *memory, struct job *job)
{
    const Wire__Device *device = server_device(server, 0);
    const struct shape *shape = &memory->shape;
    const char *fault = NULL;
    if (shape->size > info_of_device(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE))
        fault = "a memory object larger than the server allows";
    else if (!shape_is_image(shape) && shape->offset % description_alignment(device))
        fault = "a sub-buffer that is not aligned for the server";
    else if (shape_is_image(shape) && !description_fits_image(device, shape))
        fault = "an image larger than the server allows";
    else if (shape_is_image(shape) &&
             !description_has_format(device, shape->type, shape->flags, shape->format))
        fault = "an image format that the server lacks";
    else if (shape->type == CL_MEM_OBJECT_IMAGE2D && memory->parent &&
             !shape_is_image(&memory->parent->shape) &&
             !info_of_device(device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT))
        fault = "an image over a buffer, which the server lacks";
    if (fault && job->kernel)
        history_explain(job->kernel->history, REASON_LAUNCH_REFUSED, "%s", fault);
    return !fault;
}

static cl_int copy_memory(struct server *server, struct memory *memory, struct job *job)
{
    if (memory->remote.server == server)
        return CL_SUCCESS;
    bool is_local = server->set->local;
    if (is_local && !suits(server, memory, job))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    cl_int status = memory->parent                       ? copy_memory(server, memory->parent, job)
                    : coherence_reset_server(memory) < 0 ? CL_OUT_OF_HOST_MEMORY
                                                         : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;

    /* A local buffer's flags stay behind, in case the server's driver is stricter about them than
     * ours. */
    const struct shape *shape = &memory->shape;
    cl_mem_flags access = is_local && !shape_is_image(shape)
                              ? CL_MEM_READ_WRITE
                              : shape->flags & (SHAPE_KERNEL_ACCESS | CL_MEM_KERNEL_READ_AND_WRITE);
    uint64_t name;
    status = request_memory(&server->lane, shape, access,
                            memory->parent ? memory->parent->remote.name : 0,
                            memory->view_row_pitch, &name);
    if (status == CL_SUCCESS)
        remote_replace(
            server, &memory->remote,
            (struct remote){name, .bytes = memory->parent ? 0 : shape->size, .memory = memory});
    return status;
}

static cl_int copy_sampler(struct server *server, struct sampler *sampler)
{
    if (sampler->remote.server == server)
        return CL_SUCCESS;
    Wire__CreateSampler message = WIRE__CREATE_SAMPLER__INIT;
    message.context = server->lane.context;
    message.normalized_coordinates = sampler->normalized != CL_FALSE;
    message.addressing_mode = sampler->addressing;
    message.filter_mode = sampler->filter;
    cl_int status = lane_create(
        &server->lane, &WIRE_COMMAND(CREATE_SAMPLER, create_sampler, &message), &message.id, 0);
    if (status == CL_SUCCESS)
        remote_replace(server, &sampler->remote, (struct remote){.name = message.id});
    return status;
}

static cl_int copy_objects(struct server *server, struct job *job)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; status == CL_SUCCESS && i < job->use_count; i++)
        status = copy_memory(server, job->uses[i].memory, job);
    for (cl_uint i = 0; status == CL_SUCCESS && job->kernel && i < job->kernel->argument_count;
         i++) {
        struct object *object = job->arguments[i].object;
        if (object && object->class->kind == OBJECT_SAMPLER)
            status = copy_sampler(server, (struct sampler *)object);
    }
    return status;
}

enum reason translate_prepare(struct server *server, struct job *job)
{
    job->receipt = (struct receipt){0};
    enum reason reason = job->kernel ? remote_kernel_prepare(server, job) : REASON_NONE;
    if (reason)
        return reason;
    if ((job->receipt.failure = copy_objects(server, job)) != CL_SUCCESS)
        return REASON_LAUNCH_REFUSED;

    /* There is nothing in the store to compare bytes that were never written with. */
    for (struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        if (use->is_input && range_set_overlaps(&root->coherence.blank, use->range) &&
            !coherence_is_dirty(root, use->range))
            *use = (struct use){use->memory, use->range, .writes = true, .argument = use->argument};
    }
    return REASON_NONE;
}

static bool is_long_write(const struct job *job)
{
    return command_is_write(&job->command) && coherence_is_linear(job) &&
           !shape_is_image(&job->uses[0].memory->root->shape) &&
           range_size(job->uses[0].range) > PIECE_LIMIT;
}

/* Cut as an upload is, so that the server's unchanged blocks serve whichever way the data goes. */
static cl_int write_in_pieces(struct job *job)
{
    struct memory *root = job->uses[0].memory->root;
    char *bytes = (char *)job->command.transfer.host + job->host.offset;
    cl_int status = CL_SUCCESS;
    for (struct range rest = job->uses[0].range, piece;
         status == CL_SUCCESS && piece_next(root, &rest, &piece); bytes += range_size(piece))
        status = piece_move_remote(root, piece, bytes, FROM_HOST, &job->receipt);
    return status;
}

static cl_int send_transfer(struct server *server, struct job *job, struct request request)
{
    struct command command = job->command;
    const struct use *first = job->uses, *last = &job->uses[job->use_count - 1];
    request.command = &command;
    request.from = first->writes ? 0 : first->memory->remote.name;
    request.to = last->writes ? last->memory->remote.name : 0;
    request.host = job->host;
    if (command_is_fill(&command))
        request.pattern_size = command_pattern_size(&command, &last->memory->shape);
    if (command_is_read(&command)) {
        job->has_digest = true;
        request.is_hashed = job->queue;
        request.reads_digest = !job->queue;
    }
    if (request.reads_digest)
        command.transfer.host = &job->receipt.digest;
    return request_send(&server->lane, &request);
}

cl_int translate_send(struct server *server, struct job *job)
{
    if (!upload_for(server->set->store, job))
        return CL_OUT_OF_RESOURCES;
    if (job->kernel && !job->was_sent)
        job->weight = history_sample(job->kernel->history, SIDE_REMOTE);
    struct request request = {&job->command, job->server_device, &job->receipt,
                              .is_timed = job->timer || job->weight || job_is_profiled(job)};
    cl_int status = job->kernel ? remote_kernel_launch(server, job, request)
                    : !request.is_timed && is_long_write(job) ? write_in_pieces(job)
                                                              : send_transfer(server, job, request);
    block_rest(job->copy);
    job->was_sent = status == CL_SUCCESS;
    return status;
}

void translate_send_marker(struct server *server, struct job *job)
{
    request_send(&server->lane, &(struct request){&(struct command){.type = CL_COMMAND_MARKER},
                                                  .receipt = job ? &job->receipt : NULL});
}

/* ---- As an executor ---- */

static cl_int rewind_root(UNUSED struct executor *executor, struct memory *root)
{
    return coherence_rewind(root) < 0 ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static void drop_if_abandoned(struct server *server, struct remote *remote)
{
    if (remote->abandoned)
        remote_drop(server->set, remote);
}

/* All that the program has made and released may not fit on the server at once. */
static void drop_released(struct server *server, const struct job *job)
{
    for (const struct use *use = job->uses; use < job->uses + job->use_count; use++) {
        struct memory *root = use->memory->root;
        drop_if_abandoned(server, &use->memory->remote);
        if (root->coherence.last_user == job && !memory_is_wanted(root))
            server_drop_memory(server, root);
    }
    if (!job->kernel)
        return;
    drop_if_abandoned(server, &job->kernel->remote);
    for (cl_uint i = 0; i < job->kernel->argument_count; i++) {
        struct object *object = job->arguments[i].object;
        if (object && object->class->kind == OBJECT_SAMPLER)
            drop_if_abandoned(server, &((struct sampler *)object)->remote);
    }
}

static cl_int submit(struct executor *executor, struct job *job)
{
    struct server *server = CONTAINER_OF(executor, struct server, executor);
    if (!job->was_sent) {
        if (job_is_profiled(job))
            translate_send_marker(server, job);
        return CL_SUCCESS;
    }
    cl_int status =
        translate_prepare(server, job) ? CL_OUT_OF_RESOURCES : translate_send(server, job);
    job->was_sent = true;
    if (status != CL_SUCCESS)
        return status;
    if (coherence_remote_job(job) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    if (!job->queue && command_is_read(&job->command))
        coherence_deliver(job);
    drop_released(server, job);
    return CL_SUCCESS;
}

static cl_int finish(struct executor *executor)
{
    struct server *server = CONTAINER_OF(executor, struct server, executor);
    enum ending ending;
    while ((ending = lane_wait(&server->lane, UINT64_MAX)) == ENDING_NOT_YET)
        continue;
    return ending == ENDING_DONE ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

struct executor server_executor(void)
{
    return (struct executor){rewind_root, submit, finish, .answers_at_once = false};
}
