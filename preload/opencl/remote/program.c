#include "preload/opencl/remote/program.h"

#include "preload/opencl/remote/build.h"
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/session.h"
#include "preload/opencl/source/spirv.h"

#include <errno.h>

static void forget_answer(struct inquiry *inquiry)
{
    if (inquiry->answer)
        wire__reply__free_unpacked(TAKE(inquiry->answer), NULL);
}

void program_forget_build(cl_program program)
{
    session_release_name(program->object.session, program->object.name);
    program->object.name = 0;
    program->built_for.count = 0;
    free(TAKE(program->options));
    free(TAKE(program->refusal));
    forget_answer(&program->build);
    forget_answer(&program->built_binaries);
}

static void destroy(struct object *object)
{
    cl_program program = (cl_program)object;
    object->name = 0; /* already released */
    program_forget_build(program);
    free(program->text.bytes);
    free(program->specialized.bytes);
    for (cl_uint i = 0; program->binaries && i < program->devices.count; i++)
        free(program->binaries[i].data);
    free(program->binaries);
}

cl_program program_create(cl_context context, enum program_origin origin,
                          const struct device_list *devices)
{
    cl_program program = object_create(OBJECT_PROGRAM, sizeof *program, context, destroy);
    if (program) {
        program->origin = origin;
        program->devices = *devices;
    }
    return program;
}

void program_await(cl_program program, struct inquiry *inquiry)
{
    struct remote_session *session = program->object.session;
    if (inquiry->owner)
        session->home->round_trips++;
    while (inquiry->owner && !session_is_lost(session))
        stream_wait(session);
}

static const Wire__Built *outcome(cl_program program)
{
    const Wire__Reply *answer = program->build.answer;
    return answer && answer->kind_case == WIRE__REPLY__KIND_BUILT ? answer->built : NULL;
}

const Wire__Built *program_built(cl_program program)
{
    program_await(program, &program->build);
    return outcome(program);
}

static const Wire__ProgramOnDevice *outcome_on(cl_program program, cl_device_id device)
{
    const Wire__Built *built = outcome(program);
    int position = device_list_find(&program->built_for, device);
    return built && built->n_devices && position >= 0 ? built->devices[position] : NULL;
}

cl_program_binary_type program_binary_type(cl_program program, cl_device_id device)
{
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    return result ? result->binary_type : CL_PROGRAM_BINARY_TYPE_NONE;
}

const Wire__Built *program_executable(cl_program program)
{
    const Wire__Built *built = program_built(program);
    bool executable = built && built->code == CL_SUCCESS &&
                      built->devices[0]->status == CL_BUILD_SUCCESS &&
                      built->devices[0]->binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return executable ? built : NULL;
}

/* ---- Creation ---- */

static cl_int take_text(cl_program program, cl_uint count, const char **strings,
                        const size_t *lengths)
{
    if (!program)
        return CL_OUT_OF_HOST_MEMORY;
    if (count == 0 || !strings)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!strings[i])
            return CL_INVALID_VALUE;
    if (recipe_text_join(&program->text, count, strings, lengths) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    /* Programs often count the NUL in a length. */
    if (program->origin == PROGRAM_SOURCE)
        program->text.size = strlen(program->text.bytes);
    return CL_SUCCESS;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    SESSION_GUARD(context->object.session);
    cl_program program = program_create(context, PROGRAM_SOURCE, &context->devices);
    return object_result(program, take_text(program, count, strings, lengths), status_out);
}

static cl_program create_with_il(cl_context context, const void *il, size_t size,
                                 cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (!il || size == 0)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    SESSION_GUARD(context->object.session);
    const char *bytes = il;
    cl_program program = program_create(context, PROGRAM_IL, &context->devices);
    cl_int status = take_text(program, 1, &bytes, &size);
    return object_result(program, status == CL_SUCCESS ? build_load(program) : status, status_out);
}

static cl_int set_constant(cl_program program, cl_uint id, size_t size, const void *value)
{
    if (!object_is(program, OBJECT_PROGRAM) || program->origin != PROGRAM_IL)
        return CL_INVALID_PROGRAM;
    SESSION_GUARD(program->object.session);
    struct recipe_text *il = &program->specialized;
    if (!il->bytes && recipe_text_fill(il, program->text.bytes, program->text.size) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    int result = spirv_specialize(il, id, size, value);
    return result == 0 ? CL_SUCCESS : result == -ENOENT ? CL_INVALID_SPEC_ID : CL_INVALID_VALUE;
}

static cl_int take_binaries(cl_program program, const size_t *sizes, const unsigned char **binaries)
{
    if (!program ||
        !(program->binaries = calloc(program->devices.count, sizeof *program->binaries)))
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < program->devices.count; i++) {
        if (sizes[i] == 0 || !binaries[i])
            return CL_INVALID_VALUE;
        program->binaries[i] = (ProtobufCBinaryData){sizes[i], malloc(sizes[i])};
        if (!program->binaries[i].data)
            return CL_OUT_OF_HOST_MEMORY;
        memcpy(program->binaries[i].data, binaries[i], sizes[i]);
    }
    return build_load(program);
}

static cl_program create_with_binaries(cl_context context, cl_uint count,
                                       const cl_device_id *devices, const size_t *sizes,
                                       const unsigned char **binaries, cl_int *statuses,
                                       cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    struct device_list list;
    cl_int status = sizes && binaries ? device_list_from(devices, count, &context->devices, &list)
                                      : CL_INVALID_VALUE;
    if (status == CL_SUCCESS && list.count != count)
        status = CL_INVALID_DEVICE;
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);

    SESSION_GUARD(context->object.session);
    cl_program program = program_create(context, PROGRAM_BINARIES, &list);
    status = take_binaries(program, sizes, binaries);
    for (cl_uint i = 0; statuses && i < count; i++)
        statuses[i] = status;
    return object_result(program, status, status_out);
}

/* ---- Queries ---- */

static cl_int fetch_binaries(cl_program program)
{
    struct remote_session *session = program->object.session;
    struct inquiry *inquiry = &program->built_binaries;
    if (!inquiry->answer && !inquiry->owner) {
        Wire__GetBinaries get = WIRE__GET_BINARIES__INIT;
        get.program = program->object.name;
        Wire__Command command = WIRE_COMMAND(GET_BINARIES, get_binaries, &get);
        cl_int status = stream_send(session, &command, (struct entry){0});
        if (status != CL_SUCCESS)
            return status;
        *inquiry = (struct inquiry){.sequence = command.sequence,
                                    .expected = WIRE__REPLY__KIND_BINARIES,
                                    .device_count = program->built_for.count};
        ledger_open_inquiry(&session->ledger, inquiry, program);
    }
    program_await(program, inquiry);
    if (!inquiry->answer)
        return SESSION_LOST;
    return inquiry->answer->kind_case == WIRE__REPLY__KIND_FAILURE ? inquiry->answer->failure->code
                                                                   : CL_SUCCESS;
}

/* Fills in the binaries of those of the program's devices that have one. */
static cl_int find_binaries(cl_program program, ProtobufCBinaryData binaries[DEVICE_MOST])
{
    const Wire__Built *built = program_built(program);
    bool has_own = program->origin != PROGRAM_BINARIES && built && built->code == CL_SUCCESS &&
                   built->devices[0]->status == CL_BUILD_SUCCESS;
    cl_int status = has_own ? fetch_binaries(program) : CL_SUCCESS;
    for (cl_uint i = 0; status == CL_SUCCESS && i < program->devices.count; i++) {
        int position = device_list_find(&program->built_for, program->devices.items[i]);
        if (program->binaries)
            binaries[i] = program->binaries[i];
        else if (has_own && position >= 0)
            binaries[i] = program->built_binaries.answer->binaries->binaries[position];
    }
    return status;
}

static cl_int query_binaries(cl_program program, cl_program_info name, struct query query)
{
    cl_uint count = program->devices.count;
    size_t size = count * (name == CL_PROGRAM_BINARIES ? sizeof(unsigned char *) : sizeof(size_t));
    if (query.value && query.room < size)
        return CL_INVALID_VALUE;
    ProtobufCBinaryData binaries[DEVICE_MOST] = {{0}};
    cl_int status = query.value ? find_binaries(program, binaries) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;

    for (cl_uint i = 0; query.value && i < count; i++) {
        unsigned char **targets = query.value;
        if (name == CL_PROGRAM_BINARY_SIZES)
            ((size_t *)query.value)[i] = binaries[i].len;
        else if (targets[i] && binaries[i].len)
            memcpy(targets[i], binaries[i].data, binaries[i].len);
    }
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

static cl_int query_kernels(cl_program program, cl_program_info name, struct query query)
{
    const Wire__Built *built = program_executable(program);
    if (!built)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_NUM_KERNELS)
        return QUERY_VALUE(query, size_t, built->n_kernels);

    size_t size = 1;
    for (size_t i = 0; i < built->n_kernels; i++)
        size += strlen(built->kernels[i]->name) + 1;
    AUTO_FREE char *names = calloc(1, size);
    if (!names)
        return CL_OUT_OF_HOST_MEMORY;
    char *end = names;
    for (size_t i = 0; i < built->n_kernels; i++)
        end = stpcpy(i ? stpcpy(end, ";") : end, built->kernels[i]->name);
    return query_text(query, names);
}

static cl_int get_info(cl_program program, cl_program_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    SESSION_GUARD(program->object.session);
    const struct recipe_text *text = &program->text;
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT:
        return QUERY_VALUE(query, cl_context, program->object.context);
    case CL_PROGRAM_NUM_DEVICES:
        return QUERY_VALUE(query, cl_uint, program->devices.count);
    case CL_PROGRAM_DEVICES:
        return query_devices(query, &program->devices);
    case CL_PROGRAM_SOURCE:
        return query_text(query, program->origin == PROGRAM_SOURCE ? text->bytes : "");
    case CL_PROGRAM_IL:
        return query_bytes(query, text->bytes, program->origin == PROGRAM_IL ? text->size : 0);
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return query_binaries(program, name, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return query_kernels(program, name, query);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return QUERY_VALUE(query, cl_bool, CL_FALSE);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_build_status build_status(cl_program program, cl_device_id device)
{
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    if (!program->options || device_list_find(&program->built_for, device) < 0)
        return CL_BUILD_NONE;
    if (program->build.owner && !session_is_lost(program->object.session))
        return CL_BUILD_IN_PROGRESS;
    return result && outcome(program)->code == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
}

static const char *build_log(cl_program program, cl_device_id device)
{
    const Wire__Built *built = outcome(program);
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    if (program->refusal)
        return program->refusal;
    if (built && *built->message)
        return built->message;
    return result ? result->log : "";
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device_list_find(&program->devices, device) < 0)
        return CL_INVALID_DEVICE;
    SESSION_GUARD(program->object.session);
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return QUERY_VALUE(query, cl_build_status, build_status(program, device));
    case CL_PROGRAM_BUILD_OPTIONS:
        return query_text(query, program->options ? program->options : "");
    case CL_PROGRAM_BUILD_LOG:
        return query_text(query, build_log(program, device));
    case CL_PROGRAM_BINARY_TYPE:
        return QUERY_VALUE(query, cl_program_binary_type, program_binary_type(program, device));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return QUERY_VALUE(query, size_t, result ? (size_t)result->global_variable_bytes : 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int retain(cl_program program)
{
    return object_retain(program, OBJECT_PROGRAM);
}

static cl_int release(cl_program program)
{
    return object_release(program, OBJECT_PROGRAM);
}

void program_install(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithIL = create_with_il;
    table->clSetProgramSpecializationConstant = set_constant;
    table->clCreateProgramWithBinary = create_with_binaries;
    table->clGetProgramInfo = get_info;
    table->clGetProgramBuildInfo = get_build_info;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
}
