#include "rpcd/worker/session.h"

#include "common/circumstances.h"
#include "common/random.h"
#include "rpcd/sandbox/storage.h"
#include "rpcd/worker/allocate.h"
#include "rpcd/worker/context.h"
#include "rpcd/worker/kernel.h"
#include "rpcd/worker/memo.h"
#include "rpcd/worker/memory.h"
#include "rpcd/worker/program.h"
#include "rpcd/worker/transfer.h"
#include "rpcd/worker/welcome.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define SHORTEST_HEARTBEAT_MS 20
#define LONGEST_HEARTBEAT_MS 10000

void session_init(struct session *session, struct peer *peer, const struct devices *devices,
                  const struct limits *limits)
{
    session->peer = peer;
    session->devices = devices;
    session->welcome = welcome_make(&session->arena, devices, limits);
    const ProtobufCBinaryData *identity = &session->welcome->identity;
    session->circumstances =
        XXH3_64bits_withSeed(identity->data, identity->len, circumstances_hash());
    welcome_stamp(session->welcome, session->circumstances);
    timeline_init(&session->timeline);
    builder_init(&session->builder, peer);
}

void session_destroy(struct session *session)
{
    timeline_finish(session);
    timeline_destroy(&session->timeline);
    object_table_clear(&session->objects);
    builder_destroy(&session->builder);
    contents_close(&session->contents);
    arena_clear(&session->arena);
}

cl_int session_find(struct session *session, uint64_t id, enum object_kind kind, void *object)
{
    static const struct {
        const char *name;
        cl_int code;
    } kinds[] = {
        [OBJECT_CONTEXT] = {"context", CL_INVALID_CONTEXT},
        [OBJECT_QUEUE] = {"queue", CL_INVALID_COMMAND_QUEUE},
        [OBJECT_MEMORY] = {"buffer or image", CL_INVALID_MEM_OBJECT},
        [OBJECT_SAMPLER] = {"sampler", CL_INVALID_SAMPLER},
        [OBJECT_PROGRAM] = {"program", CL_INVALID_PROGRAM},
        [OBJECT_KERNEL] = {"kernel", CL_INVALID_KERNEL},
        [OBJECT_MEMO] = {"memo", CL_INVALID_VALUE},
    };
    struct object *found = object_table_find(&session->objects, id);
    if (found && found->kind != kind)
        found = NULL;
    memcpy(object, &found, sizeof found);
    if (!found)
        return session_fail(session, kinds[kind].code, "there is no %s %" PRIu64, kinds[kind].name,
                            id);
    return CL_SUCCESS;
}

cl_int session_check_new(struct session *session, uint64_t id)
{
    uint64_t limit = session->welcome->limits->objects;
    if (id == 0 || object_table_find(&session->objects, id))
        return session_fail(session, CL_INVALID_VALUE, "the id %" PRIu64 " is not free", id);
    if (session->objects.count >= limit)
        return session_fail(session, CL_OUT_OF_RESOURCES,
                            "too many objects: rpcd's --max-objects is %" PRIu64, limit);
    return CL_SUCCESS;
}

void session_report_failure(struct session *session, uint64_t sequence, cl_int code)
{
    if (!session->cause.message[0])
        error_format(&session->cause, "the server's driver returned OpenCL error %d", code);
    log_debug("%s: command %" PRIu64 " failed: %s", session->peer->name, sequence,
              session->cause.message);
    Wire__Failure failure = WIRE__FAILURE__INIT;
    failure.code = code;
    failure.message = session->cause.message;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = sequence;
    reply.kind_case = WIRE__REPLY__KIND_FAILURE;
    reply.failure = &failure;
    peer_send(session->peer, &reply);
    session->cause.message[0] = '\0';
}

static cl_int run_sync(struct session *session)
{
    timeline_finish(session);
    Wire__Done done = WIRE__DONE__INIT;
    done.progress = timeline_take_progress(&session->timeline);
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = session->command->sequence;
    reply.kind_case = WIRE__REPLY__KIND_DONE;
    reply.done = &done;
    peer_send_results(session->peer, &reply, NULL, 0, 0);
    return CL_SUCCESS;
}

static cl_int run_probe(struct session *session, const Wire__Probe *probe)
{
    if (!peer_receive_bulk(session->peer, NULL, probe->upload))
        return CL_SUCCESS;
    size_t size = (size_t)MIN(probe->download, WIRE_CHUNK_LIMIT);
    AUTO_FREE uint64_t *noise = allocate(size / sizeof *noise + 1, sizeof *noise);
    for (uint64_t i = 0, state = 0; i <= size / sizeof *noise; i++)
        noise[i] = random_next(&state);

    Wire__Data data = WIRE__DATA__INIT;
    data.size = probe->download;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = session->command->sequence;
    reply.kind_case = WIRE__REPLY__KIND_DATA;
    reply.data = &data;
    peer_send_results(session->peer, &reply, noise, size, probe->download);
    return CL_SUCCESS;
}

static cl_int dispatch(struct session *session, const Wire__Command *command)
{
    switch (command->kind_case) {
    case WIRE__COMMAND__KIND_LAUNCH:
        return kernel_launch(session, command->launch);
    case WIRE__COMMAND__KIND_WRITE:
        return transfer_write(session, command->write);
    case WIRE__COMMAND__KIND_KEEP:
        return memo_keep(session, command->keep);
    case WIRE__COMMAND__KIND_RECALL:
        contents_recall(&session->contents, session->peer, command);
        return CL_SUCCESS;
    case WIRE__COMMAND__KIND_READ:
        return transfer_read(session, command->read);
    case WIRE__COMMAND__KIND_COPY:
        return transfer_copy(session, command->copy);
    case WIRE__COMMAND__KIND_FILL:
        return transfer_fill(session, command->fill);
    case WIRE__COMMAND__KIND_SYNC:
        return run_sync(session);
    case WIRE__COMMAND__KIND_RELEASE:
        for (size_t i = 0; i < command->release->n_ids; i++)
            object_table_remove(&session->objects, command->release->ids[i]);
        return CL_SUCCESS;
    case WIRE__COMMAND__KIND_CREATE_BUFFER:
        return memory_create_buffer(session, command->create_buffer);
    case WIRE__COMMAND__KIND_CREATE_SUB_BUFFER:
        return memory_create_sub_buffer(session, command->create_sub_buffer);
    case WIRE__COMMAND__KIND_CREATE_IMAGE:
        return memory_create_image(session, command->create_image);
    case WIRE__COMMAND__KIND_CREATE_KERNEL:
        return kernel_create(session, command->create_kernel);
    case WIRE__COMMAND__KIND_CREATE_SAMPLER:
        return context_create_sampler(session, command->create_sampler);
    case WIRE__COMMAND__KIND_CREATE_CONTEXT:
        return context_create(session, command->create_context);
    case WIRE__COMMAND__KIND_CREATE_QUEUE:
        return context_create_queue(session, command->create_queue);
    case WIRE__COMMAND__KIND_BUILD:
        return program_build(session, command->build);
    case WIRE__COMMAND__KIND_GET_BINARIES:
        return program_get_binaries(session, command->get_binaries);
    case WIRE__COMMAND__KIND_PROBE:
        return run_probe(session, command->probe);
    case WIRE__COMMAND__KIND_LINK:
        peer_set_link_rate(session->peer, command->link->bytes_per_second);
        return CL_SUCCESS;
    default:
        return session_fail(session, CL_INVALID_OPERATION,
                            "rpcd " EOFFLOAD_VERSION " does not know this command");
    }
}

static bool has_own_answer(const Wire__Command *command)
{
    Wire__Command__KindCase kind = command->kind_case;
    return kind == WIRE__COMMAND__KIND_READ || kind == WIRE__COMMAND__KIND_SYNC ||
           kind == WIRE__COMMAND__KIND_BUILD || kind == WIRE__COMMAND__KIND_GET_BINARIES ||
           kind == WIRE__COMMAND__KIND_PROBE || kind == WIRE__COMMAND__KIND_RECALL;
}

static void run_command(struct session *session, const Wire__Command *command)
{
    session->command = command;
    session->cause.message[0] = '\0';
    storage_check();
    cl_int code = dispatch(session, command);
    if (session->peer->error)
        return;
    if (code != CL_SUCCESS) {
        session_report_failure(session, command->sequence, code);
    } else if (command->confirm && !has_own_answer(command)) {
        Wire__Reply reply = WIRE__REPLY__INIT;
        reply.sequence = command->sequence;
        reply.kind_case = WIRE__REPLY__KIND_ACCEPTED;
        reply.accepted = &(Wire__Accepted)WIRE__ACCEPTED__INIT;
        peer_send(session->peer, &reply);
    }
}

static void refuse(struct session *session, Wire__Refusal__Cause cause)
{
    log_warn("dropped %s: %s", session->peer->name, session->cause.message);
    struct refusal refusal;
    peer_send(session->peer, refusal_reply(&refusal, cause, session->cause.message));
}

static bool greet(struct session *session)
{
    struct peer *peer = session->peer;
    const Wire__Hello *hello = peer_receive(peer, &wire__hello__descriptor);
    if (!hello)
        return false;
    uint32_t version = MIN(hello->newest_version, WIRE_VERSION);
    if (version < MAX(hello->oldest_version, WIRE_OLDEST_VERSION)) {
        error_format(&session->cause,
                     "the client speaks protocol versions %u to %u, and rpcd " EOFFLOAD_VERSION
                     " speaks %u to %u; upgrade the older one",
                     hello->oldest_version, hello->newest_version, WIRE_OLDEST_VERSION,
                     WIRE_VERSION);
        refuse(session, WIRE__REFUSAL__CAUSE__VERSION);
        return false;
    }
    log_info("%s is \"%.64s\"", peer->name, hello->program);
    if (hello->heartbeat_ms)
        peer->heartbeat_ms =
            MIN(MAX(hello->heartbeat_ms, SHORTEST_HEARTBEAT_MS), LONGEST_HEARTBEAT_MS);

    session->welcome->version = version;
    if (session->welcome->limits->content_bytes)
        contents_open(&session->contents, storage_contents(), session->welcome);
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.kind_case = WIRE__REPLY__KIND_WELCOME;
    reply.welcome = session->welcome;
    peer->greeted = peer_send(peer, &reply) == 0;
    return peer->greeted;
}

/* Hands the driver what it has been given before waiting for more. */
static const Wire__Command *next_command(struct session *session)
{
    const Wire__Command *command = peer_try_receive(session->peer, &wire__command__descriptor);
    if (command)
        return command;
    timeline_flush(&session->timeline);
    return peer_receive(session->peer, &wire__command__descriptor);
}

void session_run(struct session *session)
{
    if (greet(session)) {
        for (const Wire__Command *command; (command = next_command(session));)
            run_command(session, command);
    }
    int error = session->peer->error;
    if (error == -EBADMSG || error == -EMSGSIZE) {
        error_format(&session->cause, "the server cannot read the client: %s",
                     channel_strerror(error));
        refuse(session, WIRE__REFUSAL__CAUSE__PROTOCOL);
    }
}
