#include "preload/opencl/link/request.h"

#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/session.h"
#include "preload/opencl/state/receipt.h"

#define COLOUR_SIZE 16

static cl_int send_work(struct lane *lane, const struct request *request, Wire__Command *command,
                        struct entry entry)
{
    command->profile = request->is_timed;
    command->confirm = entry.on_trial = request->on_trial;
    entry.lane = lane;
    entry.receipt = request->receipt;
    entry.sent_ns = request->is_timed ? clock_now_ns() : 0;
    cl_int status = lane_find_queue(lane, request->device, &command->queue);
    return status == CL_SUCCESS ? stream_send(lane->session, command, entry) : status;
}

static cl_int send_marker(struct lane *lane, const struct request *request)
{
    uint64_t now_ns = clock_now_ns();
    if (lane->last_settled < lane->last_sent)
        return stream_send_sync(
            lane->session,
            (struct entry){.sent_ns = now_ns, .lane = lane, .receipt = request->receipt});
    lane->busy_until_ns = MAX(lane->busy_until_ns, now_ns);
    if (request->receipt)
        *request->receipt =
            (struct receipt){.started_ns = lane->busy_until_ns, .ended_ns = lane->busy_until_ns};
    return CL_SUCCESS;
}

/* With the lock, so that nothing is sent that counts on it. */
static cl_int await_verdict(struct session *session)
{
    session->home->round_trips++;
    while (session->ledger.trial && !session_is_lost(session))
        stream_stall(session);
    return session_is_lost(session) ? ERROR_SERVER_LOST : session->ledger.verdict;
}

static cl_int send_launch(struct lane *lane, const struct request *request)
{
    const struct launch *launch = &request->command->launch;
    uint64_t global[3], local[3], offset[3];
    for (size_t i = 0; i < 3; i++) {
        global[i] = launch->global[i];
        local[i] = launch->local[i];
        offset[i] = launch->offset[i];
    }

    Wire__Launch message = WIRE__LAUNCH__INIT;
    message.kernel = request->kernel;
    message.arguments = request->arguments;
    message.n_arguments = request->argument_count;
    message.global_size = global;
    message.local_size = local;
    message.global_offset = offset;
    message.n_global_size = launch->dimensions;
    message.n_local_size = request->command->absent & ABSENT_LOCAL ? 0 : launch->dimensions;
    message.n_global_offset = offset[0] || offset[1] || offset[2] ? launch->dimensions : 0;
    cl_int status = send_work(lane, request, &WIRE_COMMAND(LAUNCH, launch, &message),
                              (struct entry){ENTRY_LAUNCH, .may_print = request->may_print});
    return status == CL_SUCCESS && request->on_trial ? await_verdict(lane->session) : status;
}

static Wire__Place wire_place(uint64_t name, const struct place *place)
{
    Wire__Place encoded = WIRE__PLACE__INIT;
    encoded.memory = name;
    encoded.x = place->origin[0];
    encoded.y = place->origin[1];
    encoded.z = place->origin[2];
    encoded.row_pitch = place->row_pitch;
    encoded.slice_pitch = place->slice_pitch;
    return encoded;
}

/* A transfer's two ends and its extent. */
struct ends {
    Wire__Place source;
    Wire__Place target;
    Wire__Extent extent;
};

static cl_int send_read(struct lane *lane, const struct request *request, struct ends *ends)
{
    struct entry entry = {ENTRY_READ, .is_hashed = request->is_hashed,
                          .target = request->command->transfer.host, .box = request->host};
    if (request->reads_digest)
        entry.box = (struct box){.width = sizeof(uint64_t), .rows = 1, .slices = 1};
    Wire__Read read = WIRE__READ__INIT;
    read.digest = request->reads_digest;
    read.source = &ends->source;
    read.extent = &ends->extent;
    return send_work(lane, request, &WIRE_COMMAND(READ, read, &read), entry);
}

static cl_int send_write(struct lane *lane, const struct request *request, struct ends *ends)
{
    struct session *session = lane->session;
    const void *host = request->command->transfer.host;
    size_t size = box_bytes(&request->host);
    Wire__Write write = WIRE__WRITE__INIT;
    write.target = &ends->target;
    write.extent = &ends->extent;

    struct gauge_mark mark = gauge_begin_upload(session, size);
    struct memo_update update;
    cl_int status = memo_update(lane, &ends->target, host, &request->host, &update);
    write.memo = update.name;
    contents_offer(session, update.offer, host, &request->host, &write);
    write.size = update.name ? 0 : size;
    if (status == CL_SUCCESS)
        status = send_work(lane, request, &WIRE_COMMAND(WRITE, write, &write), (struct entry){0});
    if (status == CL_SUCCESS && !update.name)
        status = stream_send_box(session, host, &request->host);
    if (status == CL_SUCCESS)
        gauge_end_upload(session, mark, update.name ? update.bytes_sent : size);
    return status;
}

static cl_int send_fill(struct lane *lane, const struct request *request, struct ends *ends)
{
    uint8_t pattern[COMMAND_LARGEST_PATTERN] = {0};
    Wire__Fill fill = WIRE__FILL__INIT;
    fill.target = &ends->target;
    fill.extent = &ends->extent;
    fill.pattern.data = memcpy(pattern, request->command->transfer.host, request->pattern_size);
    fill.pattern.len =
        request->command->type == CL_COMMAND_FILL_IMAGE ? COLOUR_SIZE : request->pattern_size;
    return send_work(lane, request, &WIRE_COMMAND(FILL, fill, &fill), (struct entry){0});
}

static cl_int send_transfer(struct lane *lane, const struct request *request)
{
    const struct command *command = request->command;
    const size_t *region = command->transfer.region;
    struct ends ends = {wire_place(request->from, &command->transfer.from),
                        wire_place(request->to, &command->transfer.to), WIRE__EXTENT__INIT};
    ends.extent.width = region[0];
    ends.extent.height = region[1] > 1 ? region[1] : 0;
    ends.extent.depth = region[2] > 1 ? region[2] : 0;
    if (command_is_read(command))
        return send_read(lane, request, &ends);
    if (command_is_write(command))
        return send_write(lane, request, &ends);
    if (command_is_fill(command))
        return send_fill(lane, request, &ends);

    Wire__Copy copy = WIRE__COPY__INIT;
    copy.source = &ends.source;
    copy.target = &ends.target;
    copy.extent = &ends.extent;
    return send_work(lane, request, &WIRE_COMMAND(COPY, copy, &copy), (struct entry){0});
}

cl_int request_send(struct lane *lane, const struct request *request)
{
    SESSION_GUARD(lane->session);
    if (command_is_launch(request->command))
        return send_launch(lane, request);
    return command_is_transfer(request->command) ? send_transfer(lane, request)
                                                 : send_marker(lane, request);
}

static cl_int request_image(struct lane *lane, const struct shape *shape, cl_mem_flags access,
                            uint64_t parent, size_t row_pitch, uint64_t *name)
{
    cl_image_desc description = shape_describe_image(shape);
    Wire__CreateImage create = WIRE__CREATE_IMAGE__INIT;
    create.context = lane->context;
    create.flags = access;
    create.channel_order = shape->format.image_channel_order;
    create.channel_type = shape->format.image_channel_data_type;
    create.image_type = shape->type;
    create.width = description.image_width;
    create.height = description.image_height;
    create.depth = description.image_depth;
    create.array_size = description.image_array_size;
    create.buffer = parent;
    create.row_pitch = parent && create.height ? row_pitch : 0;
    cl_int status = lane_create(lane, &WIRE_COMMAND(CREATE_IMAGE, create_image, &create),
                                &create.id, parent ? 0 : shape->size);
    *name = create.id;
    return status;
}

cl_int request_memory(struct lane *lane, const struct shape *shape, cl_mem_flags access,
                      uint64_t parent, size_t row_pitch, uint64_t *name)
{
    if (shape_is_image(shape))
        return request_image(lane, shape, access, parent, row_pitch, name);
    cl_int status;
    if (parent) {
        Wire__CreateSubBuffer create = WIRE__CREATE_SUB_BUFFER__INIT;
        create.buffer = parent;
        create.flags = access;
        create.offset = shape->offset;
        create.size = shape->size;
        status = lane_create(lane, &WIRE_COMMAND(CREATE_SUB_BUFFER, create_sub_buffer, &create),
                             &create.id, 0);
        *name = create.id;
    } else {
        Wire__CreateBuffer create = WIRE__CREATE_BUFFER__INIT;
        create.context = lane->context;
        create.flags = access;
        create.size = shape->size;
        status = lane_create(lane, &WIRE_COMMAND(CREATE_BUFFER, create_buffer, &create), &create.id,
                             shape->size);
        *name = create.id;
    }
    return status;
}
