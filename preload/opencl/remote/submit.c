#include "preload/opencl/remote/submit.h"

#include "preload/opencl/remote/arguments.h"
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/event.h"
#include "preload/opencl/remote/memory.h"
#include "preload/opencl/remote/session.h"

#define COLOUR_SIZE 16

static cl_int send_work(const struct submission *submission, Wire__Command *command,
                        struct entry entry)
{
    command->queue = submission->server_queue;
    command->profile = submission->event && submission->event->profiled;
    command->confirm = entry.on_trial = submission->on_trial;
    entry.context = submission->context;
    entry.event = submission->event;
    return stream_send(submission->context->object.session, command, entry);
}

/* Sent commands run in order anyway, so all that such a command does is to end its event. */
static cl_int submit_marker(const struct submission *submission)
{
    cl_context context = submission->context;
    if (!submission->event)
        return CL_SUCCESS;
    if (context->last_settled < context->last_sent)
        return stream_send_sync(context->object.session, submission->event);
    event_finish(submission->event, CL_COMPLETE);
    return CL_SUCCESS;
}

static cl_int submit_launch(const struct submission *submission)
{
    const struct command *command = submission->command;
    const struct launch *launch = &command->launch;
    uint64_t global[3], local[3], offset[3];
    for (size_t i = 0; i < 3; i++) {
        global[i] = launch->global[i];
        local[i] = launch->local[i];
        offset[i] = launch->offset[i];
    }
    cl_kernel kernel = launch->kernel;
    Wire__Launch message = WIRE__LAUNCH__INIT;
    message.kernel = kernel->object.name;
    message.global_size = global;
    message.local_size = local;
    message.global_offset = offset;
    message.n_global_size = launch->dimensions;
    message.n_local_size = command->absent & ABSENT_LOCAL ? 0 : launch->dimensions;
    message.n_global_offset = offset[0] || offset[1] || offset[2] ? launch->dimensions : 0;
    arguments_encode(kernel, submission->arguments ? submission->arguments : kernel->arguments,
                     &message);

    struct entry entry = {ENTRY_LAUNCH, .may_print = kernel->program->may_print, .kernel = kernel,
                          .counter = kernel->counter};
    Wire__Command encoded = WIRE_COMMAND(LAUNCH, launch, &message);
    cl_int status = send_work(submission, &encoded, entry);
    /* Any binary may print, but few do, and each write after one would cost a round trip. */
    if (status != CL_SUCCESS)
        arguments_resend(kernel);
    else if (entry.may_print && kernel->program->origin != PROGRAM_BINARIES)
        submission->context->last_printing = encoded.sequence;
    return status;
}

static Wire__Place wire_place(const struct place *place)
{
    Wire__Place encoded = WIRE__PLACE__INIT;
    encoded.memory = place->memory->object.name;
    encoded.x = place->origin[0];
    encoded.y = place->origin[1];
    encoded.z = place->origin[2];
    encoded.row_pitch = place->row_pitch;
    encoded.slice_pitch = place->slice_pitch;
    return encoded;
}

static Wire__Extent wire_extent(const struct transfer *transfer)
{
    Wire__Extent encoded = WIRE__EXTENT__INIT;
    encoded.width = transfer->region[0];
    encoded.height = transfer->region[1] > 1 ? transfer->region[1] : 0;
    encoded.depth = transfer->region[2] > 1 ? transfer->region[2] : 0;
    return encoded;
}

static cl_int submit_read(const struct submission *submission)
{
    const struct transfer *transfer = &submission->command->transfer;
    submission->event->target = transfer->host;
    submission->event->digest = transfer->digest;
    submission->event->box =
        command_box(submission->command, &transfer->to, &transfer->from.memory->shape, NULL);

    if (transfer->reads_digest)
        submission->event->box = (struct box){.width = sizeof(uint64_t), .rows = 1, .slices = 1};
    Wire__Place source = wire_place(&transfer->from);
    Wire__Extent extent = wire_extent(transfer);
    Wire__Read read = WIRE__READ__INIT;
    read.digest = transfer->reads_digest;
    read.source = &source;
    read.extent = &extent;
    return send_work(submission, &WIRE_COMMAND(READ, read, &read),
                     (struct entry){.kind = ENTRY_READ});
}

static cl_int submit_write(const struct submission *submission)
{
    struct remote_session *session = submission->context->object.session;
    const struct transfer *transfer = &submission->command->transfer;
    struct box box =
        command_box(submission->command, &transfer->from, NULL, &transfer->to.memory->shape);

    /* An earlier read may have yet to put these very bytes there. */
    while (!session_is_lost(session) &&
           ledger_will_fill(&session->ledger, (char *)transfer->host + box.offset, box_span(&box)))
        stream_stall(session);

    Wire__Place target = wire_place(&transfer->to);
    Wire__Extent extent = wire_extent(transfer);
    Wire__Write write = WIRE__WRITE__INIT;
    write.target = &target;
    write.extent = &extent;
    Wire__Command command = WIRE_COMMAND(WRITE, write, &write);

    struct gauge_mark mark = gauge_begin_upload(session, box_bytes(&box));
    struct memo_update update;
    cl_int status = memo_update(submission->context, &transfer->to, transfer->host, &box, &update);
    write.memo = update.name;
    write.size = update.name ? 0 : box_bytes(&box);
    if (status == CL_SUCCESS)
        status = send_work(submission, &command, (struct entry){0});
    if (status == CL_SUCCESS && !update.name)
        status = stream_send_box(session, transfer->host, &box);
    if (status == CL_SUCCESS)
        gauge_end_upload(session, mark, update.name ? update.bytes_sent : box_bytes(&box));
    return status;
}

static cl_int submit_fill(const struct submission *submission)
{
    const struct transfer *transfer = &submission->command->transfer;
    Wire__Place target = wire_place(&transfer->to);
    Wire__Extent extent = wire_extent(transfer);
    Wire__Fill fill = WIRE__FILL__INIT;
    fill.target = &target;
    fill.extent = &extent;

    uint8_t pattern[COMMAND_LARGEST_PATTERN] = {0};
    size_t size = command_pattern_size(submission->command, &transfer->to.memory->shape);
    fill.pattern.data = memcpy(pattern, transfer->host, size);
    fill.pattern.len = submission->command->type == CL_COMMAND_FILL_IMAGE ? COLOUR_SIZE : size;
    return send_work(submission, &WIRE_COMMAND(FILL, fill, &fill), (struct entry){0});
}

static cl_int submit_copy(const struct submission *submission)
{
    const struct transfer *transfer = &submission->command->transfer;
    Wire__Place source = wire_place(&transfer->from), target = wire_place(&transfer->to);
    Wire__Extent extent = wire_extent(transfer);
    Wire__Copy copy = WIRE__COPY__INIT;
    copy.source = &source;
    copy.target = &target;
    copy.extent = &extent;
    return send_work(submission, &WIRE_COMMAND(COPY, copy, &copy), (struct entry){0});
}

cl_int submit(const struct submission *submission)
{
    const struct command *command = submission->command;
    if (command_is_launch(command))
        return submit_launch(submission);
    if (command_is_read(command))
        return submit_read(submission);
    if (command_is_write(command))
        return submit_write(submission);
    if (command_is_fill(command))
        return submit_fill(submission);
    return command_is_transfer(command) ? submit_copy(submission) : submit_marker(submission);
}
