#include "rpcd/worker/program.h"

#include "rpcd/worker/allocate.h"
#include "rpcd/worker/binaries.h"
#include "rpcd/worker/compile.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

static void destroy_program(void *object)
{
    struct program *program = object;
    if (program->handle)
        clReleaseProgram(program->handle);
    arena_clear(&program->arena);
    object_release(program->context);
}

static cl_int find_inputs(struct session *session, const Wire__Build *request, struct build *build)
{
    build->inputs = allocate(request->n_inputs, sizeof *build->inputs);
    for (size_t i = 0; i < request->n_inputs; i++) {
        struct program *input;
        cl_int code = session_find(session, request->inputs[i], OBJECT_PROGRAM, &input);
        if (code != CL_SUCCESS)
            return code;
        build->inputs[build->input_count++] = object_retain(input);
    }
    return CL_SUCCESS;
}

static uint64_t circumstances_of(const struct session *session, const struct devices *devices)
{
    uint64_t hash = session->circumstances;
    for (cl_uint i = 0; i < devices->count; i++) {
        uint32_t index = 0;
        while (session->devices->ids[index] != devices->ids[i])
            index++;
        hash = XXH3_64bits_withSeed(&index, sizeof index, hash);
    }
    return hash;
}

static cl_int prepare(struct session *session, const Wire__Build *request, struct build *build)
{
    struct context *context;
    struct devices devices;
    cl_int code = context_find_for_new(session, request->id, request->context, &context);
    if (code == CL_SUCCESS)
        code = context_pick_devices(session, &context->devices, request->devices,
                                    request->n_devices, &devices);
    if (code == CL_SUCCESS)
        code = find_inputs(session, request, build);
    if (code != CL_SUCCESS)
        return code;
    build->request = (Wire__Build *)channel_copy_message(&request->base);
    if (!build->request)
        return CL_OUT_OF_HOST_MEMORY;

    struct program *program = object_new(OBJECT_PROGRAM, sizeof *program, destroy_program);
    program->context = object_retain(context);
    program->devices = devices.count ? devices : context->devices;
    build->program = object_retain(program);
    build->circumstances = circumstances_of(session, &program->devices);
    object_table_add(&session->objects, request->id, program);
    return CL_SUCCESS;
}

cl_int program_build(struct session *session, const Wire__Build *request)
{
    struct build *build = allocate(1, sizeof *build);
    build->sequence = session->command->sequence;
    Wire__Built refusal = WIRE__BUILT__INIT;
    refusal.code = prepare(session, request, build);
    if (refusal.code == CL_SUCCESS) {
        struct program *program = build->program;
        timeline_flush(&session->timeline);
        program->ticket = builder_submit(&session->builder, build);
    } else {
        refusal.message = session->cause.message;
        builder_answer(&session->builder, build->sequence, &refusal);
        build_free(build);
    }
    return CL_SUCCESS;
}

static cl_int find_finished(struct session *session, uint64_t id, struct program **program)
{
    cl_int code = session_find(session, id, OBJECT_PROGRAM, program);
    if (code != CL_SUCCESS)
        return code;
    timeline_flush(&session->timeline);
    return builder_await(&session->builder, (*program)->ticket) ? CL_SUCCESS
                                                                : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_int program_find_built(struct session *session, uint64_t id, struct program **program)
{
    cl_int code = find_finished(session, id, program);
    if (code == CL_SUCCESS && !(*program)->is_executable)
        return session_fail(session, CL_INVALID_PROGRAM_EXECUTABLE, "the program was not built");
    return code;
}

const Wire__Kernel *program_find_kernel(const struct program *program, const char *name)
{
    for (size_t i = 0; i < program->built->n_kernels; i++) {
        if (strcmp(program->built->kernels[i]->name, name) == 0)
            return program->built->kernels[i];
    }
    return NULL;
}

static cl_int send_binaries(struct session *session, ProtobufCBinaryData *ordered, size_t count)
{
    Wire__Binaries binaries = WIRE__BINARIES__INIT;
    binaries.n_binaries = count;
    binaries.binaries = ordered;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = session->command->sequence;
    reply.kind_case = WIRE__REPLY__KIND_BINARIES;
    reply.binaries = &binaries;
    if (peer_send(session->peer, &reply) == -EMSGSIZE)
        return session_fail(session, CL_OUT_OF_RESOURCES, "the binaries are too large to send");
    return CL_SUCCESS;
}

cl_int program_get_binaries(struct session *session, const Wire__GetBinaries *request)
{
    struct program *program;
    cl_int code = find_finished(session, request->program, &program);
    if (code != CL_SUCCESS)
        return code;
    struct arena arena = {0};
    ProtobufCBinaryData binaries[MOST_DEVICES];
    if (binaries_fetch(program, &arena, binaries))
        code = send_binaries(session, binaries, program->devices.count);
    else
        code = session_fail(session, CL_INVALID_PROGRAM_EXECUTABLE, "the program has no binaries");
    arena_clear(&arena);
    return code;
}
